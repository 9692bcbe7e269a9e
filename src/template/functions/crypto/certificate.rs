//! `genPrivateKey`, `genCA` and their relatives. Keys and certificates go into the memo, so a repeated render neither
//! searches for primes nor signs.

use std::net::IpAddr;

use jiff::SignedDuration;
use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::SeedableRng;

use super::cipher::decode_base64;
use super::key::{self, Fault, Key};
use super::x509::{Issuer, Subject};
use crate::template::budget;
use crate::template::call::{Argument, Arguments, Int, Param};
use crate::template::chance::Draw;
use crate::template::context::Context;
use crate::template::error::{Error, Result};
use crate::template::functions::library::Library;
use crate::template::functions::time::DAY;
use crate::template::value::{List, Object, Str, Value};

const TYPE_NAME: &str = "sprig.certificate";

pub(super) fn register(library: &mut Library) {
    library.add("genPrivateKey", private_key);
    library.add("buildCustomCert", from_parts);
    library.add("genCA", |context: &mut Context, name: String, days: Int| {
        Order::authority(name, days).issue(context, None)
    });
    library.add("genCAWithKey", |context: &mut Context, name: String, days: Int, key: String| {
        Order::authority(name, days).issue(context, Some(key))
    });
    library.add("genSelfSignedCert", |context: &mut Context, name: String, ips: List, dns: List, days: Int| {
        Order::leaf(name, &ips, &dns, days, None)?.issue(context, None)
    });
    library.add(
        "genSelfSignedCertWithKey",
        |context: &mut Context, name: String, ips: List, dns: List, days: Int, key: String| {
            Order::leaf(name, &ips, &dns, days, None)?.issue(context, Some(key))
        },
    );
    library.add("genSignedCert", |context: &mut Context, name: String, ips: List, dns: List, days: Int, ca: Pair| {
        Order::leaf(name, &ips, &dns, days, Some(ca))?.issue(context, None)
    });
    library.add(
        "genSignedCertWithKey",
        |context: &mut Context, name: String, ips: List, dns: List, days: Int, ca: Pair, key: String| {
            Order::leaf(name, &ips, &dns, days, Some(ca))?.issue(context, Some(key))
        },
    );
}

/// A certificate and its private key, in PEM.
#[derive(Clone)]
struct Pair {
    certificate: Str,
    key: Str,
}

impl Object for Pair {
    fn type_name(&self) -> &'static str {
        TYPE_NAME
    }

    fn fields(&self) -> Vec<(&'static str, Value)> {
        vec![("Cert", self.certificate.clone().into()), ("Key", self.key.clone().into())]
    }
}

impl Argument for Pair {
    const PARAM: Param = Param::Any;

    fn take(arguments: &mut Arguments) -> Result<Self> {
        arguments.next().unwrap_or_default().expect_object(TYPE_NAME).cloned()
    }
}

fn generator(draw: &mut Draw) -> ChaCha20Rng {
    ChaCha20Rng::from_seed(draw.bytes())
}

fn private_key(context: &mut Context, algorithm: String) -> Result<String> {
    let generate: fn(&mut Draw) -> Result<String, Fault> = match algorithm.as_str() {
        "" | "rsa" => |draw| Ok(Key::generate_rsa(&mut generator(draw), 4096)?.to_pem()),
        "ecdsa" => |draw| Ok(Key::generate_p256(&draw.bytes())?.to_pem()),
        "ed25519" => |draw| Ok(Key::generate_ed25519(&draw.bytes::<32>())?.to_pem()),
        "dsa" => |draw| Ok(key::generate_dsa_pem(&mut generator(draw))),
        _ => return Ok(format!("Unknown type {algorithm}")),
    };
    budget::check()?;
    context.call("genPrivateKey", |context, kept| match kept {
        Some(kept) => {
            context.draw("genPrivateKey");
            Ok(kept.to_owned())
        }
        None => context.remember("genPrivateKey", &[algorithm.as_bytes()], |draw| generate(draw).map_err(Error::new)),
    })
}

fn from_parts(certificate: Str, key: Str) -> Result<Value> {
    let decode = |text: &Str, what: &str| {
        decode_base64(text).map(Str::from).ok_or_else(|| Error::new(format!("unable to decode base64 {what}")))
    };
    let pair = Pair { certificate: decode(&certificate, "certificate")?, key: decode(&key, "private key")? };
    Issuer::from_pem(&pair.certificate.text()).and_then(|_| key::check_pem(&pair.key.text())).map_err(Error::new)?;
    Ok(Value::object(pair))
}

/// What a chart asks for.
#[derive(Default)]
struct Order {
    common_name: String,
    addresses: Vec<IpAddr>,
    dns_names: Vec<String>,
    days: i64,
    is_authority: bool,
    /// With none, the certificate signs itself.
    signer: Option<Pair>,
}

impl Order {
    fn authority(common_name: String, days: Int) -> Self {
        Self { common_name, days: days.0, is_authority: true, ..Self::default() }
    }

    fn leaf(common_name: String, ips: &List, dns: &List, days: Int, signer: Option<Pair>) -> Result<Self> {
        let addresses = ips.iter().map(|ip| ip.as_str()?.text().parse().ok()).collect::<Option<_>>();
        let dns_names = dns.iter().map(|name| Some(name.as_str()?.text().into_owned())).collect::<Option<_>>();
        Ok(Self {
            common_name,
            addresses: addresses.ok_or_else(|| Error::new("error parsing ip: an entry is no IP address"))?,
            dns_names: dns_names
                .ok_or_else(|| Error::new("error processing alternate dns name: it is not a string"))?,
            days: days.0,
            is_authority: false,
            signer,
        })
    }

    /// With no key given, the certificate gets a new RSA key.
    fn issue(self, context: &mut Context, key: Option<String>) -> Result<Value> {
        budget::check()?;
        let (key_purpose, purpose) =
            if self.is_authority { ("authority key", "authority") } else { ("certificate key", "certificate") };
        let key = match key {
            Some(given) => Key::from_pem(&given).map_err(Error::new)?.to_pem(),
            None => context.remember(key_purpose, &[], |draw| {
                Ok(Key::generate_rsa(&mut generator(draw), 2048).map_err(Error::new)?.to_pem())
            })?,
        };
        let now = context.now();
        let signer = self.signer.as_ref().map(|signer| [signer.certificate.text(), signer.key.text()]);
        let terms = serde_json::json!([self.common_name, self.addresses, self.dns_names, self.days, signer, key]);
        let certificate = context.remember(purpose, &[terms.to_string().as_bytes()], |draw| {
            // Past 292 years Go's duration wraps around, and Helm's certificates end where that lands.
            let lifetime = SignedDuration::from_nanos(self.days.wrapping_mul(DAY));
            let subject = Subject {
                common_name: &self.common_name,
                addresses: &self.addresses,
                dns_names: &self.dns_names,
                is_authority: self.is_authority,
                serial: draw.bytes(),
                not_before: now,
                not_after: now.checked_add(lifetime).map_err(|_| Error::new("the certificate would end too late"))?,
            };
            self.sign(&subject, &key).map_err(Error::new)
        })?;
        Ok(Value::object(Pair { certificate: certificate.into(), key: key.into() }))
    }

    fn sign(&self, subject: &Subject, key: &str) -> Result<String, Fault> {
        let key = Key::from_pem(key)?;
        match &self.signer {
            Some(signer) => {
                let issuer = Issuer::from_pem(&signer.certificate.text())?;
                subject.signed_by(&key, &issuer, &Key::from_pem(&signer.key.text())?)
            }
            None => subject.self_signed(&key),
        }
    }
}
