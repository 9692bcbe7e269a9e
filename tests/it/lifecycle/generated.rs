//! What a chart generates changes only for a reason that the user gave.

use super::*;

#[test]
fn a_change_of_values_that_changes_no_output_keeps_the_passwords_and_redeploy_does_not() {
    for is_adopted in [false, true] {
        let t = Scenario::new();
        let chart = any_chart(&t, &[("templates/passwords.yaml", PASSWORDS)]);
        if is_adopted {
            t.helm4(&format!("install web {chart} {}", values_flag(&t, &[]))).success();
        }
        let operator = t.start_operator();
        let web = deploy(&t, &[], json!({"adoptionPolicy": "Release"}));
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
    t.object("Secret", &format!("evenkeel.pin.{}.web", t.namespace)).delete();
    let web = deploy(&t, &[settings("red")], json!({}));
    operator.restart();
    web.wait_revision(2);
    assert_eq!(passwords.field("/data/kept"), kept);
}
