//! What a chart generates changes only for a reason that the user gave.

use super::*;

#[test]
fn a_change_of_values_that_changes_no_output_keeps_the_passwords_also_under_regenerate() {
    for is_adopted in [false, true] {
        let t = Scenario::new();
        let chart = any_chart(&t, &[("templates/passwords.yaml", PASSWORDS)]);
        if is_adopted {
            t.helm4(&format!("install web {chart} {}", values_flag(&t, &[]))).success();
        }
        let operator = t.start_operator();
        let web = deploy(&t, &[], json!({"adoptionPolicy": "Release", "generatedValues": "Regenerate"}));
        web.wait_revision(1);
        let passwords = || t.object("Secret", "passwords").field("/data");
        let before = passwords();

        for revision in [2, 3] {
            web.patch(json!({"spec": {"values": {"unused": revision}}}));
            assert_eq!(web.wait_revision(revision)["history"][0]["reason"], "SpecChanged");
            assert_eq!(t.helm4("get values web -o json").json()["unused"], revision);
            assert_eq!(passwords(), before);
        }
        operator.assert_still(|| web.poke());

        web.patch(json!({"spec": {"values": {"unused": 4}, "redeploy": "now"}}));
        web.wait_revision(4);
        assert!(passwords()["drawn"] != before["drawn"] && passwords()["kept"] == before["kept"]);
    }
}

#[test]
fn a_kept_password_comes_back_from_helms_record_when_the_pin_is_lost_with_it() {
    let t = Scenario::new();
    any_chart(&t, &[("templates/passwords.yaml", PASSWORDS)]);
    let mut operator = t.start_operator();
    deploy(&t, &[], json!({})).wait_revision(1);
    let passwords = t.object("Secret", "passwords");
    let kept = passwords.field("/data/kept");

    operator.kill();
    passwords.delete();
    t.pin("web").delete();
    let web = deploy(&t, &[settings("red")], json!({}));
    operator.restart();
    web.wait_revision(2);
    assert_eq!(passwords.field("/data/kept"), kept);
}

/// A password with a URL and a checksum that derive from it, one that can't be traced back, and what is made anew.
const DATABASE: &str = r#"
{{- $password := randAlphaNum 16 }}
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData:
  password: {{ $password | quote }}
  url: db://shop:{{ $password }}@{{ .Values.host | default "east" }}/shop
  salt: {{ randAlphaNum 20 | sha256sum | quote }}
  key: {{ genPrivateKey "ecdsa" | quote }}
---
apiVersion: v1
kind: Secret
metadata: {name: tls}
data: {ca: {{ (genCA "ca" 9).Cert | b64enc }} }
---
apiVersion: v1
kind: ConfigMap
metadata: {name: derived}
data: {checksum: {{ sha256sum $password | quote }}, roll: {{ randAlphaNum 8 | quote }} }
"#;

#[test]
fn generated_secrets_outlast_an_adoption_a_moved_call_and_a_redeploy_until_someone_asks_for_new_ones() {
    let t = Scenario::new();
    let chart = t.chart("db", "1.0.0", &[("templates/db.yaml", DATABASE)]);
    t.helm4(&format!("install db {chart}")).success();
    let (db, derived) = (t.object("Secret", "db"), t.object("ConfigMap", "derived"));
    let kept = || ["password", "salt", "key"].map(|key| db.field(&format!("/data/{key}")));
    let anew = || [derived.field("/data/roll"), t.object("Secret", "tls").field("/data/ca")];
    let text = |key| String::from_utf8(BASE64_STANDARD.decode(db.field(key).as_str().unwrap()).unwrap()).unwrap();
    let (first, checksum) = (kept(), derived.field("/data/checksum"));
    let mut operator = t.start_operator();
    let release = t.release("db", json!({"chart": {"name": "db", "version": "1.x"}, "adoptionPolicy": "Release"}));
    release.wait_revision(1);

    let assert_kept = |revision, change: &dyn Fn()| {
        let before = anew();
        change();
        release.wait_revision(revision);
        assert_eq!((kept(), derived.field("/data/checksum")), (first.clone(), checksum.clone()));
        assert!(anew().iter().zip(before).all(|(new, old)| *new != old));
    };
    let moved = DATABASE.replace("{{- $password", "{{- $another := randAlphaNum 16 }}{{ $password");
    assert_kept(2, &|| drop(t.chart("db", "1.1.0", &[("templates/moved.yaml", &moved)])));
    assert_kept(3, &|| release.patch(json!({"spec": {"values": {"host": "west"}}})));
    assert_eq!(text("/data/url"), format!("db://shop:{}@west/shop", text("/data/password")));
    assert_kept(4, &|| release.patch(json!({"spec": {"redeploy": "once"}})));
    operator.restart();
    operator.wait_leading();
    operator.assert_still(|| release.poke());

    let planned = |spec: Value| {
        release.patch(json!({"spec": spec}));
        operator.settle();
        release.field("/status/plan")
    };
    let plan = planned(json!({"redeploy": "twice", "upgrades": {"approval": "Manual"}}));
    assert_eq!(plan["regenerates"], json!(["ConfigMap/derived", "Secret/tls"]));
    let plan = planned(json!({"generatedValues": "Regenerate"}));
    assert_eq!(plan["regenerates"], json!(["ConfigMap/derived", "Secret/db", "Secret/tls"]));
    crate::upgrades::approve(&release, &plan);
    release.wait_revision(5);
    assert!(kept().iter().zip(&first).all(|(new, old)| new != old));
}

#[test]
fn a_key_that_the_chart_reads_back_keeps_its_live_value_and_the_other_keys_are_repaired() {
    let t = Scenario::new();
    let only_in_upgrades = PASSWORDS.replace(":= lookup", ":= dict }}{{ if .Release.IsUpgrade }}{{ $old = lookup");
    any_chart(&t, &[("templates/passwords.yaml", &only_in_upgrades.replace("apiVersion", "{{- end }}\napiVersion"))]);
    let mut operator = t.start_operator();
    let web = deploy(&t, &[settings("blue")], json!({}));
    web.wait_revision(1);
    let secret = t.object("Secret", "passwords");
    let drawn = secret.field("/data/drawn");
    let rotated = json!({"kept": "cm90YXRlZA==", "drawn": drawn});

    operator.assert_still(|| secret.patch(json!({"data": {"kept": rotated["kept"]}})));
    secret.patch(json!({"data": {"drawn": "ZWRpdGVk"}}));
    secret.wait_field("/data/drawn", drawn);
    operator.restart();
    deploy(&t, &[settings("red")], json!({})).wait_revision(2);
    assert_eq!(secret.field("/data"), rotated);
    t.evenkeel("rollback web --reason=red").success();
    operator.assert_still(|| web.poke());
    assert_eq!((secret.field("/data"), web.condition("Drifted")), (rotated, Value::Null));
}
