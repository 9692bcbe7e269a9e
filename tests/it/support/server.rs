//! A web server on loopback for chart repositories. The unit tests of `source::remote` use it too.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::server::WebPkiClientVerifier;
use sha2::{Digest, Sha256};

pub type Request = http::Request<Vec<u8>>;
pub type Response = http::Response<Vec<u8>>;

pub struct Server {
    pub url: String,
    answered: Arc<Mutex<Vec<String>>>,
}

impl Server {
    /// Where `handle` gives no response, the connection is cut. A body that is shorter than the `content-length` is cut
    /// short too, unless the response has the header `trickle`, which sends blanks without end.
    pub fn start(tls: Option<&Pki>, handle: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static) -> Self {
        Self::with_tls(tls.map(|pki| Arc::clone(&pki.server)), handle)
    }

    pub fn with_tls(
        tls: Option<Arc<rustls::ServerConfig>>,
        handle: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("{}://{}", if tls.is_some() { "https" } else { "http" }, listener.local_addr().unwrap());
        let answered = Arc::<Mutex<Vec<String>>>::default();
        let log = Arc::clone(&answered);
        let handle = Arc::new(move |request: &Request| {
            let response = handle(request)?;
            let method = if request.method() == "GET" { String::new() } else { format!("{} ", request.method()) };
            log.lock().push(format!("{method}{} {}", request.uri(), response.status().as_u16()));
            Some(response)
        });
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let session = tls.clone().map(|config| rustls::ServerConnection::new(config).unwrap());
                let handle = Arc::clone(&handle);
                std::thread::spawn(move || match session {
                    Some(session) => serve(rustls::StreamOwned::new(session, stream), &*handle),
                    None => serve(stream, &*handle),
                });
            }
        });
        Self { url, answered }
    }

    /// What it has answered since the last call, as `/index.yaml 200`, with any method but GET in front.
    pub fn answered(&self) -> Vec<String> {
        std::mem::take(&mut self.answered.lock())
    }
}

fn serve(mut stream: impl Read + Write, handle: &impl Fn(&Request) -> Option<Response>) -> Option<()> {
    let mut reader = BufReader::new(&mut stream);
    let mut lines = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = lines.next()?;
    let mut words = first.split(' ');
    let mut request = http::Request::builder().method(words.next()?).uri(words.next()?);
    for line in lines {
        let (name, value) = line.split_once(": ")?;
        request = request.header(name, value);
    }
    let mut request = request.body(Vec::new()).ok()?;
    let length = header(&request, "content-length").parse().unwrap_or(0);
    reader.take(length).read_to_end(request.body_mut()).ok()?;
    let (mut head, body) = handle(&request)?.into_parts();
    head.headers.entry("content-length").or_insert(body.len().into());
    let headers: String =
        head.headers.iter().map(|(name, value)| format!("{name}: {}\r\n", value.to_str().unwrap())).collect();
    write!(stream, "HTTP/1.1 {}\r\nconnection: close\r\n{headers}\r\n", head.status).ok()?;
    if request.method() != "HEAD" {
        stream.write_all(&body).ok()?;
    }
    while head.headers.contains_key("trickle") {
        stream.write_all(b" ").and_then(|()| stream.flush()).ok()?;
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    stream.flush().ok()
}

pub fn reply(status: u16, headers: &[(&str, &str)], body: impl Into<Vec<u8>>) -> Option<Response> {
    let builder = headers.iter().fold(http::Response::builder(), |builder, &(name, value)| builder.header(name, value));
    builder.status(status).body(body.into()).ok()
}

pub fn header<'a>(request: &'a Request, name: &str) -> &'a str {
    request.headers().get(name).map_or("", |value| value.to_str().unwrap())
}

/// Answers as a file server does, with entity tags.
pub fn file(root: &Path, request: &Request) -> Option<Response> {
    let Ok(content) = std::fs::read(root.join(request.uri().path().trim_start_matches('/'))) else {
        return reply(404, &[], "");
    };
    let tag = format!("\"{}\"", hex::encode(Sha256::digest(&content)));
    if header(request, "if-none-match") == tag { reply(304, &[], "") } else { reply(200, &[("etag", &tag)], content) }
}

#[expect(deprecated, reason = "ring is the provider that the binary is built with")]
pub fn provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// A private authority, for a server that also wants a certificate of its clients. The texts are PEM.
pub struct Pki {
    pub authority: String,
    /// Good for a client, and for a server on 127.0.0.1.
    pub certificate: String,
    pub key: String,
    server: Arc<rustls::ServerConfig>,
}

impl Pki {
    pub fn generate() -> Self {
        let _ = provider().install_default();
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "test authority");
        let authority = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
        let certificate = CertificateParams::new(["127.0.0.1".into()]).unwrap().signed_by(&key, &authority).unwrap();
        let mut roots = rustls::RootCertStore::empty();
        roots.add(authority.der().clone()).unwrap();
        let server = rustls::ServerConfig::builder_with_provider(provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_client_cert_verifier(
                WebPkiClientVerifier::builder_with_provider(roots.into(), provider().into()).build().unwrap(),
            )
            .with_single_cert(vec![certificate.der().clone()], PrivateKeyDer::Pkcs8(key.serialize_der().into()))
            .unwrap();
        Self {
            authority: authority.pem(),
            certificate: certificate.pem(),
            key: key.serialize_pem(),
            server: server.into(),
        }
    }
}
