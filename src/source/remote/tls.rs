//! Whom a connection trusts, and the certificate that it shows.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, SignatureScheme};
use x509_parser::parse_x509_certificate;

#[expect(
    deprecated,
    reason = "it lacks post-quantum key exchange, but is the provider that the whole binary is built with"
)]
pub fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// rustls needs this before its first use. Calling it again does nothing.
pub fn install_tls_provider() {
    let _ = provider().install_default();
}

/// `None` unless there is at least one, and all are well-formed PEM.
pub fn certificates(pem: &[u8]) -> Option<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>().ok().filter(|all| !all.is_empty())
}

/// A client's certificates and key. The error completes a sentence about the Secret that they are from.
///
/// rustls would compare the key with the certificate itself, but reads only certificates of X.509 version 3.
pub fn identity(pem: &[u8]) -> Result<CertifiedKey, &'static str> {
    let missing = "holds no PEM certificate and key in tls.crt and tls.key";
    let (chain, key) = certificates(pem).zip(PrivateKeyDer::from_pem_slice(pem).ok()).ok_or(missing)?;
    let key = provider().key_provider.load_private_key(key).map_err(|_| "has an unsupported kind of key in tls.key")?;
    let (_, own) = chain.first().and_then(|own| parse_x509_certificate(own).ok()).ok_or(missing)?;
    if key.public_key().is_some_and(|public| public.as_ref() != own.public_key().raw) {
        return Err("has a tls.key that does not belong to its tls.crt");
    }
    Ok(CertifiedKey::new(chain, key))
}

/// Trusts `authorities` beside the system's. Blocks while it reads those from disk.
pub fn config(
    authorities: Vec<CertificateDer<'static>>,
    identity: Option<CertifiedKey>,
) -> Result<ClientConfig, rustls::Error> {
    let provider = Arc::new(provider());
    let chains = rustls_platform_verifier::Verifier::new_with_extra_roots(authorities.clone(), Arc::clone(&provider))?;
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Verifier { listed: authorities, chains }));
    let mut config = match identity {
        Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec![b"http/1.1".into()];
    Ok(config)
}

/// As in Helm, a server whose very certificate is in `ca.crt` needs no chain. The usual verifier refuses such a
/// certificate when it is marked as an authority, which `openssl req -x509` does.
#[derive(Debug)]
struct Verifier {
    listed: Vec<CertificateDer<'static>>,
    chains: rustls_platform_verifier::Verifier,
}

/// Checks all that a server's certificate must satisfy apart from its issuer: its dates, its purpose and its name.
fn verify_listed(certificate: &CertificateDer, name: &ServerName, now: UnixTime) -> Result<(), rustls::Error> {
    let (_, parsed) = parse_x509_certificate(certificate).map_err(|_| CertificateError::BadEncoding)?;
    let now = i64::try_from(now.as_secs()).unwrap_or(i64::MAX);
    if now < parsed.validity().not_before.timestamp() {
        return Err(CertificateError::NotValidYet.into());
    }
    if now > parsed.validity().not_after.timestamp() {
        return Err(CertificateError::Expired.into());
    }
    let purposes = parsed.extended_key_usage().map_err(|_| CertificateError::BadEncoding)?;
    if purposes.is_some_and(|purposes| !purposes.value.server_auth && !purposes.value.any) {
        return Err(CertificateError::InvalidPurpose.into());
    }
    rustls::client::verify_server_name(&ParsedCertificate::try_from(certificate)?, name)
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.listed.iter().any(|listed| listed == certificate) {
            return verify_listed(certificate, name, now).map(|()| ServerCertVerified::assertion());
        }
        self.chains.verify_server_cert(certificate, intermediates, name, ocsp_response, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.chains.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.chains.supported_verify_schemes()
    }
}
