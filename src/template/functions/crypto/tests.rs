//! What a seed turns into is a stored format: a changed value here changes the passwords of running releases.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use crate::template::context::Context;
use crate::template::error::Result;
use crate::template::functions::find;
use crate::template::value::Value;
use crate::template::{Chance, ErrorKind, NoCluster};

fn chance() -> Chance {
    Chance::new([7; 32], "2030-01-02T03:04:05Z".parse().unwrap())
}

fn call(context: &mut Context, name: &str, arguments: &[Value]) -> Result<Value> {
    (find(name).unwrap().body)(context, &mut arguments.to_vec().drain(..))
}

fn text(context: &mut Context, name: &str, arguments: &[Value]) -> String {
    let json = call(context, name, arguments).unwrap().to_json().unwrap();
    json.as_str().map_or_else(|| json.to_string(), String::from)
}

#[test]
fn a_seed_gives_the_same_random_values_in_every_version() {
    let chance = chance();
    let mut context = Context::new(&chance, &NoCluster);
    let twelve = [Value::Int(12)];
    for (name, arguments, expected) in [
        ("randAlpha", &twelve[..], "qYRikEeHrNnm"),
        ("randAlphaNum", &twelve, "LxwQyUWZrktI"),
        ("randNumeric", &twelve, "080377594217"),
        ("randAscii", &twelve, r#"rd77{y@Kr21?"#),
        ("randBytes", &twelve, "hvqNVtprU7Bs9LaV"),
        ("randInt", &[Value::Int(-5), Value::Int(1000)], "186"),
        ("shuffle", &["abcdéf".into()], "ébcadf"),
        ("uuidv4", &[], "10ea9f73-9dc9-46ae-b6ab-add3a42e90a7"),
        ("encryptAES", &["key".into(), "plain".into()], "dxvrYthYM3CPDEKJB52WvR+soWn1L8HIKA2s7J04UF8="),
    ] {
        assert_eq!(text(&mut context, name, arguments), expected, "{name}");
        assert_ne!(text(&mut context, name, arguments), expected, "{name}, a second time");
    }
}

fn keys_and_hashes(chance: &Chance) -> (Vec<String>, BTreeMap<String, String>) {
    let mut context = Context::new(chance, &NoCluster);
    let authority = call(&mut context, "genCA", &["ca".into(), Value::Int(365)]).unwrap();
    let names = vec![Value::from("web.shop.svc")];
    let made = vec![
        authority.to_json().unwrap().to_string(),
        text(
            &mut context,
            "genSignedCert",
            &["web".into(), Vec::<Value>::new().into(), names.into(), Value::Int(30), authority],
        ),
        text(&mut context, "genPrivateKey", &["ecdsa".into()]),
        text(&mut context, "genPrivateKey", &["ed25519".into()]),
        text(&mut context, "bcrypt", &["password".into()]),
    ];
    (made, context.into_generated().memo)
}

#[test]
fn a_seed_gives_the_same_keys_and_the_memo_spares_making_them_again() {
    let (made, memo) = keys_and_hashes(&chance());
    assert!(bcrypt::verify("password", &made[4]).unwrap() && made[4].starts_with("$2a$10$"));
    // The memo's names are part of the format too.
    let digest = hex::encode(Sha256::digest(serde_json::to_vec(&memo).unwrap()));
    assert_eq!((memo.len(), digest.as_str()), (7, "c6a1ecb0fab1975d6a1088f9f993841520bcfe77ba0269e26f4a2a57df5a092f"));
    assert_eq!(keys_and_hashes(&Chance { memo: memo.clone(), ..chance() }), (made, memo.clone()));

    // Text after a PEM block is passed over, so this marks an entry and leaves it usable.
    let marked = memo.into_iter().map(|(name, made)| (name, made + "from the memo")).collect();
    let (made, _) = keys_and_hashes(&Chance { memo: marked, ..chance() });
    assert!(made.iter().all(|made| made.contains("from the memo")));
}

/// An integration test has Helm read the keys in this file.
#[test]
fn a_seed_gives_the_same_rsa_and_dsa_keys_in_every_version() {
    let chance = chance();
    let mut context = Context::new(&chance, &NoCluster);
    let made = ["rsa", "dsa"].map(|algorithm| text(&mut context, "genPrivateKey", &[algorithm.into()]));
    let stored = include_str!("../../../../tests/it/templates/generated-keys.json");
    assert_eq!(made, serde_json::from_str::<[String; 2]>(stored).unwrap());
}

#[test]
fn a_remembered_hash_is_not_used_for_another_password() {
    let mut chance = chance();
    let mut context = Context::new(&chance, &NoCluster);
    text(&mut context, "bcrypt", &["old".into()]);
    chance.memo = context.into_generated().memo;
    let hash = text(&mut Context::new(&chance, &NoCluster), "bcrypt", &["new".into()]);
    assert!(bcrypt::verify("new", &hash).unwrap());
}

#[test]
fn a_huge_random_value_is_refused_before_it_is_made() {
    let chance = chance();
    for name in ["randAlphaNum", "randBytes"] {
        let refusal = call(&mut Context::new(&chance, &NoCluster), name, &[Value::Int(1 << 40)]).err().unwrap();
        assert_eq!(refusal.kind(), ErrorKind::Limit);
    }
}
