//! Keys and certificates differ on every render, so they are compared with Helm's field by field.

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, KeyPair};
use serde::Deserialize;
use x509_parser::prelude::{FromDer, X509Certificate};

use super::Chart;
use crate::support::{Output, json};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Pair {
    cert: String,
    key: String,
}

/// The value that a chart made with [`printing`] ends with.
fn printed<T: for<'a> Deserialize<'a>>(output: Output) -> T {
    serde_json::from_str(output.success().lines().find_map(|line| line.strip_prefix("#printed ")).unwrap()).unwrap()
}

fn printing(values: &str, preparation: &str, expression: &str) -> Chart {
    let template = format!("{preparation}\n#printed {{{{ {expression} | toJson }}}}\n");
    Chart::new(&[("values.yaml", values), ("templates/t.yaml", &template)])
}

/// All that a certificate says but its serial number and start. Its signature must be that of one of `signers`.
fn fields(pair: &Pair, signers: &[&str]) -> Vec<String> {
    let der = |text: &str| pem::parse(text).unwrap().into_contents();
    let own = der(&pair.cert);
    let (_, certificate) = X509Certificate::from_der(&own).unwrap();
    let signed_by = signers.iter().chain([&pair.cert.as_str()]).position(|signer| {
        let signer = der(signer);
        certificate.verify_signature(Some(X509Certificate::from_der(&signer).unwrap().1.public_key())).is_ok()
    });
    // Helm reads the clock twice, and a second may end in between.
    let minutes = (certificate.validity.not_after.timestamp() - certificate.validity.not_before.timestamp()) / 60;
    let mut fields = vec![
        format!("signed by {} for {minutes} minutes with {:?}", signed_by.unwrap(), certificate.signature_algorithm),
        format!("names {} {}", hex::encode(certificate.subject.as_raw()), hex::encode(certificate.issuer.as_raw())),
        format!("key {} {}", hex::encode(certificate.public_key().raw), pair.key),
    ];
    let extensions = certificate.extensions().iter();
    fields.extend(extensions.map(|it| format!("{} {} {}", it.oid, it.critical, hex::encode(it.value))));
    fields
}

#[test]
fn certificates_for_given_keys_equal_helms() {
    // A company's authority: P-384 in PKCS #8, with a part of its name repeated.
    let company_key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384).unwrap();
    let mut company = CertificateParams::default();
    company.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    company.distinguished_name.push(DnType::OrganizationalUnitName, "one");
    company.distinguished_name.push(DnType::CustomDnType(vec![2, 5, 4, 11]), "two");
    let company = company.self_signed(&company_key).unwrap().pem();
    let generate = printing("", "", r#"list (genCA "a" 1).Key (genPrivateKey "ecdsa") (genPrivateKey "ed25519")"#);
    let keys: Vec<Vec<String>> = vec![printed(generate.render()), printed(generate.render_with_helm())];
    let values =
        json!({"keys": keys.concat(), "cert": company.replace('\n', "\r\n"), "key": company_key.serialize_pem()});
    let preparation = r#"{{ $all := list }}{{ $company := buildCustomCert (b64enc .Values.cert) (b64enc .Values.key) }}
        {{- range .Values.keys }}{{ $ca := genCAWithKey "*.é" 36500 . }}{{ $all = concat $all (list $ca
            (genSelfSignedCertWithKey "" (list "10.0.0.1" "::1" "::ffff:10.0.0.2") (list "a.example" "*.b") 0 .)
            (genSignedCertWithKey "web" nil (list "web") 365 $ca .)
            (genSignedCertWithKey "web" nil nil 3650 $company .)) }}{{ end }}"#;
    let chart = printing(&values.to_string(), preparation, "$all");
    let [ours, theirs] = [chart.render(), chart.render_with_helm()]
        .map(|output| printed::<Vec<Pair>>(output).iter().map(|pair| fields(pair, &[&company])).collect::<Vec<_>>());
    assert_eq!(ours.len(), 24);
    ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
}

#[test]
fn certificates_with_new_keys_have_the_shape_of_helms() {
    let expression =
        r#"list $ca (genSignedCert "web" (list "10.0.0.1") (list "web") 30 $ca) (genSelfSignedCert "db" nil nil 1)"#;
    let chart = printing("", r#"{{ $ca := genCA "ca" 365 }}"#, expression);
    let [ours, theirs] = [chart.render(), chart.render_with_helm()].map(|output| {
        let pairs: Vec<Pair> = printed(output);
        assert!(pairs[0].key != pairs[1].key && pairs[1].key != pairs[2].key);
        let shape = |field: String| match field.split_once(' ').unwrap() {
            ("key", key) => format!("{:?} {:?}", key.find(' '), key.split("-----").nth(1)),
            (id @ ("2.5.29.14" | "2.5.29.35"), key_id) => format!("{id} {}", key_id.len()),
            _ => field,
        };
        pairs.iter().flat_map(|pair| fields(pair, &[&pairs[0].cert])).map(shape).collect::<Vec<_>>()
    });
    assert_eq!(ours, theirs);
}

/// The time to find a 4096-bit key varies widely with the seed, and the command line takes no seed. So Helm reads the
/// keys of one fixed seed, and a unit test of `genPrivateKey` checks that the file holds exactly what it makes.
#[test]
fn helm_reads_our_rsa_and_dsa_keys() {
    let keys: Vec<String> = serde_json::from_str(include_str!("generated-keys.json")).unwrap();
    let preparation = r#"{{ $ca := genCAWithKey "ca" 1 (first .Values.keys) }}"#;
    let expression = "list $ca (buildCustomCert (b64enc $ca.Cert) (last .Values.keys | b64enc))";
    let read: Vec<Pair> =
        printed(printing(&json!({"keys": keys}).to_string(), preparation, expression).render_with_helm());
    assert_eq!([&read[0].key, &read[1].key], [&keys[0], &keys[1]]);
    assert!(keys[0].len() > 3200 && keys[1].starts_with("-----BEGIN DSA PRIVATE KEY-----"));
}
