use std::fs;
use std::os::unix::fs::symlink;

use tempfile::TempDir;

use super::*;
use crate::source::samples::{archive, outcome, wanted, write, write_folder};
use crate::source::wanted::digest_of;

fn open(root: &TempDir) -> Local {
    Local::open(Some(root.path().into())).unwrap()
}

fn find(local: &Local, name: &str, version: &str) -> String {
    outcome(local.find(&wanted(name, version)))
}

/// A change is reported by the second scan that sees it, and only by that one.
#[track_caller]
fn settle(local: &Local) {
    assert_eq!([(); 3].map(|()| local.rescan()), [false, true, false]);
}

#[test]
fn charts_are_found_at_any_depth_by_what_chart_yaml_says() {
    let root = TempDir::new().unwrap();
    write_folder(&root.path().join("a/b/anything"), "web", "1.0.0", "folder");
    write_folder(&root.path().join("a/b/anything/charts/db"), "db", "1.0.0", "subchart");
    write(&root.path().join("c/misnamed-9.9.9.tar.gz"), archive("web", "v1.1.0", "archive"));
    symlink(root.path(), root.path().join("a/loop")).unwrap();
    let local = open(&root);

    assert_eq!(find(&local, "web", ""), "v1.1.0 archive");
    assert_eq!(find(&local, "web", "v1.0.0"), "1.0.0 folder");
    assert_eq!(find(&local, "db", ""), "ChartNotFound");
    assert!(Arc::ptr_eq(&local.find(&wanted("web", "")).unwrap(), &local.find(&wanted("web", "1.1")).unwrap()));
    assert!(!local.rescan());
}

#[test]
fn the_folder_wins_over_a_bundled_chart_of_the_same_version_only() {
    let root = TempDir::new().unwrap();
    write_folder(&root.path().join("mine"), "cni", "1.30.1", "mine");
    let local = open(&root);
    assert_eq!(find(&local, "cni", "1.30.1"), "1.30.1 mine");
    assert_eq!(local.find(&wanted("cni", "")).unwrap().digest(), bundled("cni", Some("v1.30.3")).unwrap().digest());
}

#[test]
fn a_miss_says_what_is_at_hand_and_what_is_broken() {
    let root = TempDir::new().unwrap();
    write(&root.path().join("web.tgz"), archive("web", "1.0.0", "whole"));
    write(&root.path().join("junk.tgz"), "canary");
    let local = open(&root);
    assert_eq!(find(&local, "web", ""), "1.0.0 whole");

    let message = local.find(&wanted("wbe", "")).unwrap_err().to_string();
    assert!(message.contains("charts at hand: cni, web") && message.contains("junk.tgz"), "{message}");
    assert!(!message.contains("canary"), "{message}");
    let message = local.find(&wanted("cni", "1.26.0")).unwrap_err().to_string();
    assert!(message.contains("1.30.3, 1.30.2, 1.30.1, 1.30.0"), "{message}");
}

#[test]
fn a_chart_that_breaks_never_gives_way_to_an_older_one() {
    let damages: [fn(&std::path::Path); 4] = [
        |chart| write(&chart.join("Chart.yaml"), "name: ["),
        |chart| write(&chart.join("values.yaml"), "a: ["),
        |chart| {
            fs::remove_dir_all(chart).unwrap();
            fs::create_dir(chart).unwrap();
        },
        |chart| {
            fs::remove_dir_all(chart).unwrap();
            symlink("lost", chart).unwrap();
        },
    ];
    for damage in damages {
        let root = TempDir::new().unwrap();
        let chart = root.path().join("patched");
        write_folder(&chart, "cni", "1.30.3", "mine");
        let local = open(&root);
        assert_eq!(find(&local, "cni", ""), "1.30.3 mine");

        damage(&chart);
        settle(&local);
        assert_eq!(find(&local, "cni", ""), "ChartInvalid");
        assert!(find(&local, "cni", "1.30.2").starts_with("1.30.2"));

        fs::remove_dir_all(&chart).unwrap();
        settle(&local);
        assert!(find(&local, "cni", "").starts_with("1.30.3"));
    }
}

#[test]
fn a_chart_that_is_broken_from_the_start_holds_its_place_too() {
    let whole = archive("web", "2.0.0", "new");
    for (path, content) in [
        ("renamed.tgz", &whole[..whole.len() / 2]),
        ("web-2.0.0.tgz", b""),
        ("web/2.0.0/Chart.yaml", b"name: ["),
        ("web/templates/service.yaml", b""),
    ] {
        let root = TempDir::new().unwrap();
        write(&root.path().join("web-1.0.0.tgz"), archive("web", "1.0.0", "old"));
        write(&root.path().join(path), content);
        let local = open(&root);
        assert_eq!([find(&local, "web", ""), find(&local, "web", "1.0.0")], ["ChartInvalid", "1.0.0 old"], "{path}");
    }
}

#[test]
fn a_lost_charts_folder_is_not_an_empty_one() {
    let root = TempDir::new().unwrap();
    write(&root.path().join("cni.tgz"), archive("cni", "1.31.0", "mine"));
    let local = open(&root);
    assert_eq!(find(&local, "cni", ""), "1.31.0 mine");
    root.close().unwrap();
    settle(&local);
    assert_eq!(find(&local, "cni", ""), "ChartInvalid");
}

#[test]
fn a_chart_is_not_loaded_while_it_changes() {
    let root = TempDir::new().unwrap();
    write_folder(&root.path().join("web"), "web", "1.0.0", "first");
    let local = open(&root);
    write_folder(&root.path().join("web"), "web", "1.0.0", "the second");
    assert_eq!(find(&local, "web", ""), "SourceUnavailable");
    settle(&local);
    assert_eq!(find(&local, "web", ""), "1.0.0 the second");
}

#[test]
fn a_mounted_config_map_is_followed_through_an_update() {
    let root = TempDir::new().unwrap();
    let publish = |generation: &str, version| {
        write(&root.path().join(generation).join("web.tgz"), archive("web", version, "mounted"));
        symlink(generation, root.path().join("..data_tmp")).unwrap();
        fs::rename(root.path().join("..data_tmp"), root.path().join("..data")).unwrap();
    };
    publish("..2026_01", "2.0.0");
    symlink("..data/web.tgz", root.path().join("web.tgz")).unwrap();
    let local = open(&root);
    assert_eq!(find(&local, "web", ""), "2.0.0 mounted");

    publish("..2026_02", "1.0.0");
    settle(&local);
    assert_eq!(find(&local, "web", ""), "1.0.0 mounted");
}

#[test]
fn a_digest_pins_an_archive() {
    let root = TempDir::new().unwrap();
    let old = archive("web", "1.0.0", "old");
    write(&root.path().join("a.tgz"), &old);
    write(&root.path().join("b.tgz"), archive("web", "2.0.0", "new"));
    write_folder(&root.path().join("c"), "web", "3.0.0", "folder");
    let local = open(&root);
    let pinned = |version| outcome(local.find(&Wanted { digest: Some(digest_of(&old)), ..wanted("web", version) }));
    assert_eq!(
        ["", "1.0.0", "2.0.0", "3.0.0"].map(pinned),
        ["1.0.0 old", "1.0.0 old", "DigestMismatch", "DigestMismatch"]
    );
}

#[test]
fn the_digest_of_a_replaced_archive_never_stands_for_the_old_chart() {
    let root = TempDir::new().unwrap();
    let (path, newer) = (root.path().join("web.tgz"), archive("web", "1.0.0", "the newer one"));
    write(&path, archive("web", "1.0.0", "old"));
    let local = open(&root);
    assert_eq!(find(&local, "web", ""), "1.0.0 old");
    write(&path, newer.clone());
    let pinned = Wanted { digest: Some(digest_of(&newer)), ..wanted("web", "") };
    assert_ne!(outcome(local.find(&pinned)), "1.0.0 old");
    settle(&local);
    assert_eq!(outcome(local.find(&pinned)), "1.0.0 the newer one");
}
