//! The programs that the other tests run.

use std::process::Command;

use evenkeel::sandbox::{Program, Programs};

fn version_text(program: Program, arguments: &[&str]) -> String {
    // A folder of the user's own programs may hold other versions.
    let mut command = Command::new(Programs::new(None).unwrap().get(program).unwrap());
    let output = command.args(arguments).env("ETCD_UNSUPPORTED_ARCH", "arm64").output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn every_program_runs_and_has_its_pinned_version() {
    for (program, arguments) in [
        (Program::Helm4, &["version"][..]),
        (Program::Helm3, &["version"]),
        (Program::Kubectl, &["version", "--client"]),
        (Program::Etcd, &["--version"]),
        (Program::ApiServer, &["--version"]),
        (Program::ControllerManager, &["--version"]),
    ] {
        let text = version_text(program, arguments);
        assert!(text.contains(program.version()), "{program} says: {text}");
    }
}
