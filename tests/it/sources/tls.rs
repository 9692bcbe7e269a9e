//! Certificates that Helm takes.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, ExtendedKeyUsagePurpose, IsCa, KeyPair, SigningKey, date_time_ymd};
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use tempfile::TempDir;

use super::driver::{Driver, archive, repository, try_helm, write};
use super::registry::Distribution;
use crate::support::server::{Server, provider, reply};
use crate::support::*;

/// As `openssl req -x509` makes it: the server's own certificate is marked as an authority.
fn self_signed(key: &KeyPair, change: fn(&mut CertificateParams)) -> rcgen::Certificate {
    let mut params = CertificateParams::new(["127.0.0.1".into()]).unwrap();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    change(&mut params);
    params.self_signed(key).unwrap()
}

/// A repository that shows `certificate`, and signs with `key` whether or not that belongs to it.
fn serve(certificate: &rcgen::Certificate, key: &KeyPair) -> Server {
    let builder = rustls::ServerConfig::builder_with_provider(provider().into());
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let signer =
        builder.crypto_provider().key_provider.load_private_key(PrivateKeyDer::Pkcs8(key.serialize_der().into()));
    let identity = CertifiedKey::new(vec![certificate.der().clone()], signer.unwrap());
    let config = builder.with_cert_resolver(Arc::new(SingleCertAndKey::from(identity)));
    Server::with_tls(Some(config.into()), |request| match request.uri().path() {
        "/index.yaml" => {
            reply(200, &[], "apiVersion: v1\nentries: {web: [{name: web, version: 1.0.0, urls: [a.tgz]}]}")
        }
        _ => reply(200, &[], archive("1.0.0", "first")),
    })
}

/// Whether the server is trusted, which Helm must agree with.
fn is_trusted(driver: &Driver, server: &Server, authorities: &str) -> bool {
    let found = driver.web(&repository(&server.url, &[("ca.crt", authorities)]), "");
    let folder = TempDir::new().unwrap();
    write(&folder.path().join("ca.crt"), authorities);
    let (by_helm, printed) = try_helm(folder.path(), &format!("pull web --repo {} --ca-file ca.crt", server.url));
    assert_eq!(found, if by_helm { "1.0.0 first" } else { "SourceUnavailable" }, "Helm says: {printed}");
    by_helm
}

#[test]
fn a_server_s_own_certificate_in_ca_crt_is_trusted_with_its_name_dates_and_purpose_checked() {
    let (key, other_key) = (KeyPair::generate().unwrap(), KeyPair::generate().unwrap());
    let cases: [(fn(&mut CertificateParams), _); 7] = [
        (|_| {}, true),
        (|it| it.is_ca = IsCa::NoCa, true),
        (|it| it.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth], true),
        (|it| it.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth], false),
        (
            |it| it.subject_alt_names = CertificateParams::new(["other.example".into()]).unwrap().subject_alt_names,
            false,
        ),
        (|it| it.not_after = date_time_ymd(2001, 1, 1), false),
        (|it| it.not_before = date_time_ymd(4000, 1, 1), false),
    ];
    let driver = Driver::new(&[]);
    let other = self_signed(&other_key, |_| {}).pem();
    for (number, (change, expected)) in cases.into_iter().enumerate() {
        let certificate = self_signed(&key, change);
        let bundle = format!("{other}{}", certificate.pem());
        assert_eq!(is_trusted(&driver, &serve(&certificate, &key), &bundle), expected, "case {number}");
    }
    let certificate = self_signed(&key, |_| {});
    assert!(!is_trusted(&driver, &serve(&certificate, &key), &other), "it is not in ca.crt");
    assert!(!is_trusted(&driver, &serve(&certificate, &other_key), &certificate.pem()), "the server lacks its key");
}

/// The same certificate without its version and extensions, as `openssl x509 -req` used to make them.
fn as_version_1(certificate: &rcgen::Certificate, issuer: &KeyPair) -> String {
    let items = |der: &[u8]| yasna::parse_der(der, |reader| reader.collect_sequence_of(|it| it.read_der())).unwrap();
    let sequence = |items: &[Vec<u8>]| {
        yasna::construct_der(|writer| {
            writer.write_sequence(|list| items.iter().for_each(|it| list.next().write_der(it)))
        })
    };
    let outer = items(certificate.der());
    let content = sequence(&items(&outer[0])[1..7]);
    let signature = issuer.sign(&content).unwrap();
    let signature = yasna::construct_der(|writer| writer.write_bitvec_bytes(&signature, signature.len() * 8));
    pem::encode(&pem::Pem::new("CERTIFICATE", sequence(&[content, outer[1].clone(), signature])))
}

#[test]
#[ignore = "needs the docker-registry program"]
fn a_real_registry_takes_a_client_certificate_of_version_1() {
    let (server_key, key) = (KeyPair::generate().unwrap(), KeyPair::generate().unwrap());
    let authority = self_signed(&server_key, |_| {}).pem();
    let mut params = CertificateParams::default();
    params.distinguished_name.push(rcgen::DnType::CommonName, "client");
    let issuer = rcgen::Issuer::from_ca_cert_pem(&authority, &server_key).unwrap();
    let certificate = as_version_1(&params.signed_by(&key, &issuer).unwrap(), &server_key);
    let (key, server_key) = (key.serialize_pem(), server_key.serialize_pem());
    let keys = [("ca.crt", authority.as_str()), ("tls.crt", &certificate), ("tls.key", &key), ("ca.key", &server_key)];
    let tls = json!({"certificate": "ca.crt", "key": "ca.key", "clientcas": ["ca.crt"]});
    let registry = Distribution::start(Value::Null, tls, &keys);
    registry.push("1.0.0", "first", "--ca-file ca.crt --cert-file tls.crt --key-file tls.key");
    let driver = Driver::new(&[]);
    let foreign = [keys[0], keys[1], ("tls.key", &server_key)];
    assert_eq!(driver.web(&repository(&registry.url(), &foreign), ""), "SourceInvalid");
    let fetch = |keys| driver.web(&repository(&registry.url(), keys), "");
    assert_eq!([fetch(&keys[..3]), fetch(&keys[..1])], ["1.0.0 first", "SourceUnavailable"]);
}
