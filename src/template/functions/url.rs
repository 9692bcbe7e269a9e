//! `urlParse` and `urlJoin`. Go splits a URL without normalising it, and takes `host:5432` as a scheme and an opaque
//! part, so the `url` crate, which follows the browsers' rules, can't stand in.

use std::net::Ipv6Addr;

use percent_encoding::{percent_decode_str, percent_encode_byte};

use super::library::Library;
use crate::template::budget;
use crate::template::error::{Error, Result};
use crate::template::value::{Map, Str, Value};

/// The punctuation that each part may hold unescaped, beside `-_.~`.
const IN_USER: &[u8] = b"$&+,;=";
const IN_HOST: &[u8] = b"!$&'()*+,;=:[]<>\"";
const IN_PATH: &[u8] = b"$&+,/:;=@";
const IN_FRAGMENT: &[u8] = b"$&+,/:;=?@!()*";

type Fault = &'static str;

pub(super) fn register(library: &mut Library) {
    library.add("urlParse", parse);
    library.add("urlJoin", join);
}

/// The user's part stays escaped; host, path and fragment don't.
#[derive(Default)]
struct Parts<'a> {
    scheme: String,
    opaque: &'a str,
    userinfo: Option<String>,
    host: Vec<u8>,
    path: Vec<u8>,
    query: &'a str,
    fragment: Vec<u8>,
}

fn parse(text: String) -> Result<Map> {
    budget::reserve(text.len() * 3)?;
    let parts = split(&text).map_err(|fault| Error::new(format!("unable to parse url: {fault}")))?;
    Ok(Map::from_iter([
        ("scheme", Value::from(parts.scheme)),
        ("opaque", parts.opaque.into()),
        ("userinfo", parts.userinfo.unwrap_or_default().into()),
        ("hostname", hostname(&parts.host).into()),
        ("host", parts.host.into()),
        ("path", parts.path.into()),
        ("query", parts.query.into()),
        ("fragment", parts.fragment.into()),
    ]))
}

fn split(text: &str) -> Result<Parts<'_>, Fault> {
    let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
    if text.contains(|c: char| c.is_ascii_control()) {
        return Err("invalid control character in URL");
    }
    let (text, query) = text.split_once('?').unwrap_or((text, ""));
    let (scheme, mut path) = text.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", text));
    let mut parts = Parts { scheme: scheme.to_lowercase(), query, fragment: unescape(fragment)?, ..Parts::default() };
    if !scheme.is_empty() && !path.starts_with('/') {
        return Ok(Parts { opaque: path, ..parts });
    }
    if starts_like_a_scheme(path) {
        return Err("first path segment in URL cannot contain colon");
    }
    if let Some(rest) = path.strip_prefix("//").filter(|rest| !scheme.is_empty() || !rest.starts_with('/')) {
        let authority;
        (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (userinfo, host) = authority.rsplit_once('@').map_or((None, authority), |(user, host)| (Some(user), host));
        parts.host = read_host(host, &parts.scheme)?;
        parts.userinfo = userinfo.map(read_userinfo).transpose()?;
    }
    Ok(Parts { path: unescape(path)?, ..parts })
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
}

fn starts_like_a_scheme(path: &str) -> bool {
    path.split('/').next().is_some_and(|first| first.contains(':'))
}

fn read_userinfo(text: &str) -> Result<String, Fault> {
    if !text.bytes().all(|byte| is_plain(byte, b":!$&'()*+,;=%@")) {
        return Err("invalid userinfo");
    }
    let fields = text.splitn(2, ':').map(|field| Ok(escape(&unescape(field)?, IN_USER)));
    Ok(fields.collect::<Result<Vec<_>, Fault>>()?.join(":"))
}

fn read_host(text: &str, scheme: &str) -> Result<Vec<u8>, Fault> {
    let (name, port) = match text.strip_prefix('[') {
        Some(rest) => {
            let (address, port) = rest.rsplit_once(']').ok_or("missing ']' in host")?;
            let (address, _zone) = address.split_once("%25").unwrap_or((address, ""));
            address.parse::<Ipv6Addr>().map_err(|_| "invalid IP-literal")?;
            (address, port)
        }
        // Databases list several hosts, each with its port. Only the web's schemes may not.
        None if matches!(scheme, "http" | "https") => text.split_at(text.find(':').unwrap_or(text.len())),
        None => text.split_at(text.rfind(':').unwrap_or(text.len())),
    };
    if !port.is_empty() && !port.strip_prefix(':').is_some_and(|port| port.bytes().all(|b| b.is_ascii_digit())) {
        return Err("invalid port after host");
    }
    let escapes_ascii = |tail: &str| tail.starts_with(|c| ('0'..'8').contains(&c)) && !tail.starts_with("25");
    let is_allowed = |byte: u8| !byte.is_ascii() || byte == b'%' || (byte != b'[' && is_plain(byte, IN_HOST));
    if !name.bytes().all(is_allowed) || name.split('%').skip(1).any(escapes_ascii) {
        return Err("invalid character in host name");
    }
    unescape(text)
}

/// The host without its port and brackets.
fn hostname(host: &[u8]) -> &[u8] {
    let digits = host.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let name = host[..host.len() - digits].strip_suffix(b":").unwrap_or(host);
    name.strip_prefix(b"[").and_then(|inner| inner.strip_suffix(b"]")).unwrap_or(name)
}

fn is_plain(byte: u8, allowed: &[u8]) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || allowed.contains(&byte)
}

fn escape(bytes: &[u8], allowed: &[u8]) -> String {
    let mut out = String::new();
    for &byte in bytes {
        if is_plain(byte, allowed) { out.push(byte.into()) } else { out.push_str(percent_encode_byte(byte)) }
    }
    out
}

fn unescape(text: &str) -> Result<Vec<u8>, Fault> {
    let is_escape = |tail: &str| tail.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if text.split('%').skip(1).all(is_escape) {
        Ok(percent_decode_str(text).collect())
    } else {
        Err("invalid URL escape")
    }
}

fn join(parts: Map) -> Result<String> {
    let [scheme, opaque, userinfo, host, path, query, fragment] =
        ["scheme", "opaque", "userinfo", "host", "path", "query", "fragment"].map(|key| match parts.get(key) {
            None => Ok(Str::default()),
            Some(Value::String(part)) => budget::reserve(part.len() * 3).map(|()| part),
            Some(other) => Err(Error::new(format!("the URL's {key} must be a string, not {}", other.type_name()))),
        });
    let (scheme, opaque, host, path) = (scheme?, opaque?, escape(&host?, IN_HOST), path?);
    let userinfo = read_joined_userinfo(&userinfo?.text())?;
    let path = if *path == *b"*" { "*".into() } else { escape(&path, IN_PATH) };
    let mut url = if scheme.is_empty() { String::new() } else { format!("{}:", scheme.text()) };
    if !opaque.is_empty() {
        url += &opaque.text();
    } else if !userinfo.is_empty() || !host.is_empty() || !(scheme.is_empty() || path.is_empty()) {
        let slash = if host.is_empty() || path.is_empty() || path.starts_with('/') { "" } else { "/" };
        url += &format!("//{userinfo}{host}{slash}{path}");
    } else {
        url += &if starts_like_a_scheme(&path) { format!("./{path}") } else { path };
    }
    for (mark, part) in [('?', query?.text().into_owned()), ('#', escape(&fragment?, IN_FRAGMENT))] {
        if !part.is_empty() {
            url += &format!("{mark}{part}");
        }
    }
    Ok(url)
}

/// With its `@`. Sprig reads it as the start of a URL, so a `/`, `?` or `#` in it ends it early.
fn read_joined_userinfo(text: &str) -> Result<String> {
    if text.is_empty() {
        return Ok(String::new());
    }
    let url = format!("any://{text}@host");
    let parts = split(&url).map_err(|fault| Error::new(format!("unable to parse userinfo: {fault}")))?;
    Ok(parts.userinfo.map(|userinfo| userinfo + "@").unwrap_or_default())
}
