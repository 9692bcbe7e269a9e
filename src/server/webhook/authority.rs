//! The webhook's certificate authority, and its renewal. Nothing here does I/O.
//!
//! A successor joins the trusted bundle well before it signs anything, and its predecessor stays there until it
//! expires. So whichever a replica serves, the API server trusts it.

use std::time::{Duration, SystemTime};

use jiff::{SignedDuration, Timestamp};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
};
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivateKeyDer;

type Error = Box<dyn std::error::Error + Send + Sync>;

const LIFETIME: SignedDuration = SignedDuration::from_hours(360 * 24);
const RENEWED_WITH: SignedDuration = SignedDuration::from_hours(120 * 24);
/// Certificates are valid from this long before they are made, for clocks that are behind.
const BACKDATING: SignedDuration = SignedDuration::from_hours(24);
/// How long a successor is in the bundle before it signs.
const INTRODUCTION: SignedDuration = SignedDuration::from_hours(1);

#[derive(Clone, PartialEq)]
struct Authority {
    certificate: String,
    key: String,
    valid: (Timestamp, Timestamp),
}

/// Oldest first.
#[derive(Clone, Default, PartialEq)]
pub struct Authorities(Vec<Authority>);

impl Authorities {
    /// From two PEM bundles in the same order. What can't be read is left out, and so replaced.
    pub fn read(certificates: &[u8], keys: &[u8]) -> Self {
        let [certificates, keys] = [certificates, keys].map(|bundle| pem::parse_many(bundle).unwrap_or_default());
        let read = |(certificate, key): (&pem::Pem, &pem::Pem)| {
            let (_, parsed) = x509_parser::parse_x509_certificate(certificate.contents()).ok()?;
            let pair = KeyPair::try_from(key.contents()).ok()?;
            (parsed.is_ca() && *parsed.public_key().subject_public_key.data == *pair.public_key_raw()).then_some(())?;
            let time = |time: x509_parser::time::ASN1Time| Timestamp::from_second(time.timestamp()).ok();
            let valid = (time(parsed.validity().not_before)?, time(parsed.validity().not_after)?);
            let text = |pem| pem::encode_config(pem, pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF));
            Some(Authority { certificate: text(certificate), key: text(key), valid })
        };
        Self(certificates.iter().zip(&keys).filter_map(read).collect())
    }

    pub fn certificates(&self) -> String {
        self.0.iter().map(|authority| authority.certificate.as_str()).collect()
    }

    pub fn keys(&self) -> String {
        self.0.iter().map(|authority| authority.key.as_str()).collect()
    }

    /// The authorities without those that have expired, and with a successor if one is due.
    pub fn renewed(mut self, now: Timestamp) -> Result<Self, Error> {
        self.0.retain(|authority| authority.valid.1 > now);
        if self.0.last().is_none_or(|newest| newest.valid.1.duration_since(now) <= RENEWED_WITH) {
            let (key, valid) = (KeyPair::generate()?, (now - BACKDATING, now + LIFETIME));
            let mut parameters = parameters(Vec::new(), &format!("evenkeel-webhook-ca@{}", now.as_second()), valid)?;
            parameters.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
            parameters.key_usages = vec![KeyUsagePurpose::KeyCertSign];
            self.0.extend(Self::read(parameters.self_signed(&key)?.pem().as_bytes(), key.serialize_pem().as_bytes()).0);
        }
        Ok(self)
    }

    fn signer(&self, now: Timestamp) -> Option<&Authority> {
        self.0
            .iter()
            .rfind(|authority| now.duration_since(authority.valid.0) >= BACKDATING + INTRODUCTION)
            .or(self.0.first())
    }

    /// How long until [`Self::renewed`] or [`Self::server`] would give something else.
    pub fn steady_for(&self, now: Timestamp) -> Duration {
        let changes = self.0.iter().flat_map(|Authority { valid: (from, until), .. }| {
            let (age, left) = (now.duration_since(*from), until.duration_since(now));
            [BACKDATING + INTRODUCTION - age, left - RENEWED_WITH, left]
        });
        changes.filter(SignedDuration::is_positive).min().unwrap_or_default().unsigned_abs()
    }

    /// Each replica makes its own serving certificate, whose key never leaves it.
    pub fn server(&self, host: &str, now: Timestamp) -> Result<ServerConfig, Error> {
        let signer = self.signer(now).ok_or("there is no authority")?;
        let issuer = Issuer::from_ca_cert_pem(&signer.certificate, KeyPair::from_pem(&signer.key)?)?;
        let (key, mut parameters) =
            (KeyPair::generate()?, parameters(vec![host.into()], "evenkeel-webhook", signer.valid)?);
        parameters.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        parameters.use_authority_key_identifier_extension = true;
        let chain = vec![parameters.signed_by(&key, &issuer)?.der().clone()];
        let provider = CryptoProvider::get_default().ok_or("there is no TLS provider")?;
        Ok(ServerConfig::builder_with_provider(provider.clone())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, PrivateKeyDer::try_from(key.serialize_der())?)?)
    }
}

fn parameters(
    hosts: Vec<String>,
    name: &str,
    (from, until): (Timestamp, Timestamp),
) -> Result<CertificateParams, Error> {
    let mut parameters = CertificateParams::new(hosts)?;
    parameters.distinguished_name.push(DnType::CommonName, name);
    (parameters.not_before, parameters.not_after) = (SystemTime::from(from).into(), SystemTime::from(until).into());
    Ok(parameters)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn over_years_the_signer_is_valid_and_has_been_trusted_for_an_hour() {
        let mut now: Timestamp = "2030-01-01T00:00:00Z".parse().unwrap();
        let mut stored = Authorities::default().renewed(now).unwrap();
        let (mut signers, end) = (Vec::new(), now + LIFETIME * 3);
        while now < end {
            let (before, pause) = (stored.clone(), stored.steady_for(now));
            assert!(before.signer(now).unwrap().valid.1 >= now + pause);
            now += pause;
            stored =
                Authorities::read(stored.certificates().as_bytes(), stored.keys().as_bytes()).renewed(now).unwrap();
            let signer = stored.signer(now).unwrap();
            assert!(before.0.contains(signer) && stored.0.len() <= 2);
            assert!(stored.0.contains(before.signer(now - pause).unwrap()));
            signers.push(signer.certificate.clone());
        }
        signers.dedup();
        assert_eq!(signers.len(), 5);
    }

    #[test]
    fn an_authority_with_the_wrong_key_is_replaced() {
        let now = Timestamp::now();
        let [one, other] = [(); 2].map(|()| Authorities::default().renewed(now).unwrap());
        assert!(Authorities::read(one.certificates().as_bytes(), other.keys().as_bytes()).0.is_empty());
        assert!(Authorities::read(b"junk", b"").0.is_empty());
    }
}
