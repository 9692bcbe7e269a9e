use std::convert::Infallible;

use serde_json::Value;

use super::*;
use crate::chart::{Capabilities, Chart, File, Release, Request};
use crate::manifest::{Manifest, flatten};
use crate::template::{Chance, NoCluster};

/// One render of a chart whose templates are `a.yaml`, `b.yaml` and so on.
struct Revision {
    templates: Vec<String>,
    chance: Chance,
    kept: Kept,
    documents: Vec<Value>,
}

fn render(templates: &[String], chance: &Chance, kept: &Kept) -> Option<(Vec<Value>, Sample)> {
    let file = |name: String, text: &str| File { name, data: text.to_owned().into() };
    let mut files = vec![file("Chart.yaml".into(), "{apiVersion: v2, name: web, version: 1.0.0}")];
    files.extend(templates.iter().zip('a'..).map(|(text, name)| file(format!("templates/{name}.yaml"), text)));
    let request = Request {
        defaults: None,
        asked: &Default::default(),
        release: &Release { name: "web".into(), namespace: "shop".into(), revision: 1, is_upgrade: false },
        values: &Default::default(),
        capabilities: &Capabilities::default(),
        chance,
        lookup: &NoCluster,
    };
    let rendered = Chart::from_files(files).unwrap().render(&request).ok()?;
    let mut manifest = Manifest::from_files(rendered.files).ok()?;
    manifest.edit(|document| kept.substitute(document, "shop")).unwrap();
    let documents = flatten(crate::yaml::read_objects(&manifest.text()).unwrap());
    let sample = Sample { secrets: Secrets::of(&documents, "shop"), calls: rendered.generated.calls };
    Some((documents, sample))
}

fn chance(seed: u8) -> Chance {
    Chance::new([seed; 32], jiff::Timestamp::UNIX_EPOCH)
}

impl Revision {
    fn new(templates: &[String], chance: Chance, mut kept: Kept) -> Self {
        let chance = Chance { kept: kept.results.clone(), ..chance };
        let (documents, sample) = render(templates, &chance, &kept).unwrap();
        kept.note_calls(&sample.calls);
        Self { templates: templates.to_vec(), chance, kept, documents }
    }

    fn install(templates: &[String], seed: u8) -> Self {
        Self::new(templates, chance(seed), Kept::default())
    }

    /// The next revision. After an adoption the seed of this one is unknown.
    fn upgrade(&self, templates: &[String], is_adopted: bool) -> Self {
        let pinned =
            Pinned { chance: self.chance.clone(), kept: self.kept.clone(), is_deployed: templates == self.templates };
        let deployed = Secrets::of(&self.documents, "shop");
        let earlier = Earlier { deployed, retired: self.kept.retired.clone(), pinned: (!is_adopted).then_some(pinned) };
        let new = chance(self.chance.seed[0].wrapping_add(100));
        let mut sample = |chance: &Chance| {
            Ok::<_, Infallible>(render(templates, chance, &Kept::default()).map(|(_, sample)| sample))
        };
        let Ok(Some(first)) = sample(&new) else { panic!("{templates:?} doesn't render") };
        let Ok(kept) = recover(first, &new, &earlier, &mut sample);
        Self::new(templates, new, kept)
    }

    /// The value of `name/key` in a Secret or a ConfigMap.
    fn value(&self, path: &str) -> String {
        let (name, key) = path.split_once('/').unwrap();
        let object = self.documents.iter().find(|object| object["metadata"]["name"] == name).unwrap();
        match secrets::is_secret(object) {
            true => secrets::values(object)[key].escape_ascii().to_string(),
            false => object["data"][key].as_str().unwrap().into(),
        }
    }
}

/// A Secret with keys whose values are the results of pipelines.
fn secret(name: &str, keys: &[(&str, &str)]) -> String {
    let lines =
        keys.iter().map(|(key, pipeline)| format!("  {key}: {{{{ {pipeline} | toString | b64enc | quote }}}}\n"));
    format!("apiVersion: v1\nkind: Secret\nmetadata:\n  name: {name}\ndata:\n{}", String::from_iter(lines))
}

fn config_map(name: &str, pipeline: &str) -> String {
    format!(
        "---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{value: {{{{ {pipeline} | quote }}}} }} }}\n"
    )
}

/// Installs `old` under several seeds, with and without an adoption, and upgrades to `new` twice.
fn each_upgrade(old: &[String], new: &[String], check: impl Fn(&Revision, &Revision)) {
    for seed in 1..=4 {
        let first = Revision::install(old, seed);
        let second = first.upgrade(new, seed % 2 == 0);
        check(&first, &second);
        check(&first, &second.upgrade(new, false));
    }
}

const PASSWORD: &str = "randAlphaNum 16";

#[test]
fn a_value_is_kept_however_it_is_generated_and_after_its_call_has_moved() {
    for pipeline in [
        PASSWORD,
        "randAlpha 3",
        "randNumeric 4",
        "randAscii 20",
        "randInt 1 100000",
        "uuidv4",
        "randBytes 32",
        "randBytes 32 | b64dec",
        "randAlphaNum 16 | b64enc",
        "randAlphaNum 16 | lower",
        "randAlphaNum 40 | sha256sum",
        "randAscii 30 | upper | trunc 12",
        "print (randAlpha 1) (randAlphaNum 15)",
        r#"print (randAlpha 1 | lower) "_" (randNumeric 1) (randAscii 12 | replace "\"" "@") | shuffle"#,
        r#"printf "user:%s" (randAlphaNum 10) | b64enc"#,
        r#"printf "a: 1\nb: %s\nc: %s\n" (randAlphaNum 9 | sha1sum) (randAlphaNum 9)"#,
        r#"dict "a" (randAlphaNum 9 | lower) "b" "fixed" "c" (randAlphaNum 9 | upper) | toJson"#,
        r#"randAlphaNum 16 | encryptAES "key""#,
        r#"genPrivateKey "ecdsa""#,
        r#"genPrivateKey "ed25519" | b64enc"#,
        r#"dict "key" (genPrivateKey "ecdsa") | toYaml"#,
        r#"genPrivateKey "ecdsa" | sha256sum"#,
    ] {
        let old = [secret("db", &[("password", pipeline)])];
        let moved =
            [secret("other", &[("token", pipeline)]), secret("db", &[("first", pipeline), ("password", pipeline)])];
        for new in [&old[..], &moved] {
            each_upgrade(&old, new, |first, later| {
                assert_eq!(later.value("db/password"), first.value("db/password"), "{pipeline}");
            });
        }
        each_upgrade(&old, &moved, |first, later| {
            assert_ne!(later.value("db/first"), first.value("db/password"), "{pipeline}");
        });
    }
}

#[test]
fn what_the_chart_derives_from_a_value_stays_consistent_and_other_changes_come_through() {
    for pipeline in [PASSWORD, "uuidv4", "randBytes 18", "randAlphaNum 12 | lower"] {
        let chart = |host: &str| {
            let url = format!(r#"printf "db://me:%s@{host}/shop" $it"#);
            let keys = [("url", url.as_str()), ("digest", "sha1sum $it")];
            [format!("{{{{ $it := {pipeline} }}}}\n{}{}", secret("db", &keys), config_map("sum", "sha256sum $it"))]
        };
        each_upgrade(&chart("east"), &chart("west"), |first, later| {
            assert_eq!(later.value("db/url"), first.value("db/url").replace("@east", "@west"), "{pipeline}");
            assert_eq!(later.value("db/digest"), first.value("db/digest"), "{pipeline}");
            assert_eq!(later.value("sum/value"), first.value("sum/value"), "{pipeline}");
        });
    }
}

#[test]
fn each_password_of_a_file_stays_in_its_section() {
    let chart = |sections: &[&str]| {
        let format = String::from_iter(sections.iter().map(|name| format!(r"[{name}]\npassword=%s\n")));
        [secret("db", &[("file", &format!(r#"printf "{format}" {}"#, "(randAlphaNum 12) ".repeat(sections.len())))])]
    };
    each_upgrade(&chart(&["one", "two"]), &chart(&["new", "two", "one"]), |first, later| {
        let file = later.value("db/file");
        for section in first.value("db/file").split('[') {
            assert!(file.contains(section), "{section} is not in {file}");
        }
        assert_eq!(std::collections::BTreeSet::from_iter(file.split(r"\n").filter(|it| it.contains('='))).len(), 3);
    });
}

#[test]
fn a_value_follows_its_key_to_a_new_name_and_comes_back_with_it() {
    for pipeline in [PASSWORD, "randAlphaNum 16 | sha256sum"] {
        let old = [secret("web-db", &[("password", pipeline)]), secret("web-cache", &[("password", pipeline)])];
        let new = [secret("shop-cache", &[("password", pipeline)]), secret("shop-db", &[("password", pipeline)])];
        let renamed_key = [secret("web-db", &[("db-password", pipeline)])];
        let first = Revision::install(&old, 1);
        let adopted = first.upgrade(&new, true);
        assert_eq!(adopted.value("shop-db/password"), first.value("web-db/password"), "{pipeline}");
        assert_eq!(adopted.value("shop-cache/password"), first.value("web-cache/password"), "{pipeline}");
        for is_adopted in [false, true] {
            let second = first.upgrade(&renamed_key, is_adopted);
            assert_eq!(second.value("web-db/db-password"), first.value("web-db/password"), "{pipeline}");
            assert_eq!(second.upgrade(&old, false).value("web-cache/password"), first.value("web-cache/password"));
        }
    }
}

#[test]
fn what_reaches_no_secret_is_made_anew() {
    let chart = [secret("db", &[("password", "randAlphaNum 16 | lower")]) + &config_map("roll", PASSWORD)];
    each_upgrade(&chart, &chart, |first, later| {
        assert_eq!(later.value("db/password"), first.value("db/password"));
        assert_ne!(later.value("roll/value"), first.value("roll/value"));
    });
}

#[test]
fn a_certificate_is_made_anew_for_a_key_that_is_kept() {
    let keys = [("key", "$key"), ("certificate", r#"(genCAWithKey "a" 9 $key).Cert"#)];
    let chart = [format!("{{{{ $key := genPrivateKey \"ecdsa\" }}}}\n{}", secret("tls", &keys))];
    each_upgrade(&chart, &chart, |first, later| {
        assert_eq!(later.value("tls/key"), first.value("tls/key"));
        assert_ne!(later.value("tls/certificate"), first.value("tls/certificate"));
    });
}

#[test]
fn a_hash_is_kept_for_as_long_as_it_fits_its_password() {
    let chart = |password: &str| [secret("db", &[("users", &format!(r#"htpasswd "me" "{password}""#))])];
    let first = Revision::install(&chart("one"), 1);
    assert_eq!(first.upgrade(&chart("one"), true).value("db/users"), first.value("db/users"));
    let changed = first.upgrade(&chart("two"), false).value("db/users");
    assert!(bcrypt::verify("two", changed.strip_prefix("me:").unwrap()).unwrap());
}

#[test]
fn a_ciphertext_is_kept_for_as_long_as_it_fits_its_text() {
    let chart = |text: &str| [secret("db", &[("sealed", &format!(r#"encryptAES "key" "{text}""#))])];
    let first = Revision::install(&chart("one"), 1);
    assert_eq!(first.upgrade(&chart("one"), true).value("db/sealed"), first.value("db/sealed"));
    assert_ne!(first.upgrade(&chart("two"), true).value("db/sealed")[..16], first.value("db/sealed")[..16]);
}

#[test]
fn the_checksum_of_a_secrets_template_stays_the_same() {
    let checksum = config_map("sum", r#"include (print .Template.BasePath "/a.yaml") . | sha256sum"#);
    let chart = [secret("db", &[("password", PASSWORD)]), checksum];
    let first = Revision::install(&chart, 1);
    assert_eq!(first.upgrade(&chart, false).upgrade(&chart, false).value("sum/value"), first.value("sum/value"));
}

#[test]
fn a_value_that_is_given_wins_and_a_stand_in_is_not_kept() {
    let chart = |pipeline| [secret("db", &[("password", pipeline)])];
    let given = chart(r#"default (randAlphaNum 16) "given""#);
    each_upgrade(&chart(PASSWORD), &given, |_, later| assert_eq!(later.value("db/password"), "given"));
    for stand_in in [r#""""#, r#""changeme""#] {
        each_upgrade(&chart(stand_in), &chart(PASSWORD), |_, later| assert_eq!(later.value("db/password").len(), 16));
    }
    each_upgrade(&chart(r#""correcthorsebattery""#), &chart(PASSWORD), |_, later| {
        assert_eq!(later.value("db/password"), "correcthorsebattery");
    });
    each_upgrade(&chart(PASSWORD), &chart("randAlphaNum 32"), |first, later| {
        assert_eq!(later.value("db/password"), first.value("db/password"));
    });
}

#[test]
fn a_forged_value_never_becomes_yaml() {
    let forged = [secret("db", &[("password", r#""x\n---\nkind: ClusterRoleBinding\nmetadata: {name: mine}""#)])];
    let chart =
        ["apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData:\n  password: {{ randAlphaNum 16 }}\n".into()];
    each_upgrade(&forged, &chart, |first, later| {
        assert_eq!(later.documents.len(), 1);
        assert_eq!(later.value("db/password"), first.value("db/password"));
    });
}

#[test]
fn a_value_outlasts_one_rename_after_another() {
    for pipeline in [PASSWORD, "randAlphaNum 16 | sha256sum", r#"genPrivateKey "ecdsa""#] {
        let chart = |name: &str| ["db", "cache"].map(|part| secret(&format!("{name}-{part}"), &[("key", pipeline)]));
        let first = Revision::install(&chart("a"), 1);
        let last = first.upgrade(&chart("b"), true).upgrade(&chart("c"), true).upgrade(&chart("d"), false);
        assert_eq!(last.value("d-db/key"), first.value("a-db/key"), "{pipeline}");
        assert_eq!(last.value("d-cache/key"), first.value("a-cache/key"), "{pipeline}");
    }
}

#[test]
fn a_key_that_only_seemed_to_be_renamed_comes_back_with_its_value() {
    let [cache, db] = ["cache", "db"].map(|name| secret(name, &[("password", PASSWORD)]));
    let first = Revision::install(std::slice::from_ref(&cache), 1);
    let last = first.upgrade(std::slice::from_ref(&db), false).upgrade(&[db, cache], false);
    assert_eq!(last.value("cache/password"), first.value("cache/password"));
}

#[test]
fn a_new_key_doesnt_get_the_value_of_an_unrelated_one() {
    for (old_key, old_value) in [("smtp-password", r#""Given-By-Me-9""#), ("token", r#""Given0By0Me09abc""#)] {
        let old = [secret("db", &[(old_key, old_value)])];
        each_upgrade(&old, &[secret("db", &[("admin-password", PASSWORD)])], |_, later| {
            assert!(!later.value("db/admin-password").contains("Given"), "{old_key}");
        });
    }
}

#[test]
fn passwords_dont_move_along_a_list_of_users() {
    for pipeline in [PASSWORD, "randAlphaNum 16 | sha256sum"] {
        let chart = |users: [&str; 2]| [secret("db", &users.map(|user| (user, pipeline)))];
        let first = Revision::install(&chart(["ann", "bob"]), 1);
        // Only the values have changed, so the chart is the same.
        let first = Revision { templates: chart(["bob", "cyd"]).into(), ..first };
        let second = first.upgrade(&first.templates, false);
        assert_eq!(second.value("db/bob"), first.value("db/bob"), "{pipeline}");
        assert_ne!(second.value("db/cyd"), first.value("db/bob"), "{pipeline}");
    }
}

#[test]
fn the_hash_of_a_password_that_cant_be_recovered_stays_whole() {
    let chart = [secret("db", &[("users", r#"htpasswd "me" (randAlphaNum 16)"#)])];
    each_upgrade(&chart, &chart, |first, later| assert_eq!(later.value("db/users"), first.value("db/users")));
}
