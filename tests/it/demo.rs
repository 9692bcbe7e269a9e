//! `evenkeel demo`, and that it leaves nothing behind however it ends.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use evenkeel::sandbox::{Folder, Process};

use crate::support::*;

/// A running demo with a temporary folder of its own.
struct Demo {
    process: Process,
    folder: Folder,
}

impl Demo {
    fn start(arguments: &[&str]) -> Self {
        let folder = Folder::new().unwrap();
        fs::create_dir(folder.path().join("tmp")).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_evenkeel"));
        command.arg("demo").args(arguments).env("TMPDIR", folder.path().join("tmp"));
        Self { process: Process::spawn(&mut command, &folder.path().join("output")).unwrap(), folder }
    }

    fn output(&self) -> String {
        fs::read_to_string(self.folder.path().join("output")).unwrap()
    }

    fn wait_output(&mut self, text: &str) {
        retry(&format!("the demo to print {text:?}"), || {
            let (status, output) = (self.process.exit_status().unwrap(), self.output());
            assert!(output.contains(text) || status.is_none(), "the demo ended early:\n{output}");
            if output.contains(text) { Ok(()) } else { Err(output) }
        });
    }

    fn stop(&mut self, signal: Signal) -> Option<i32> {
        self.process.signal(signal).unwrap();
        self.process.wait().unwrap().code()
    }

    fn files(&self) -> Vec<String> {
        fs::read_dir(self.folder.path().join("tmp"))
            .unwrap()
            .map(|entry| entry.unwrap().path().display().to_string())
            .collect()
    }

    /// The folders under /proc of the processes that the demo has started, once these include `program`.
    fn children_with(&self, program: &str) -> Vec<PathBuf> {
        let parent = format!("PPid:\t{}\n", self.process.id());
        let says =
            |process: &PathBuf, file, text| fs::read_to_string(process.join(file)).is_ok_and(|all| all.contains(text));
        retry(&format!("the demo to start {program}"), || {
            let processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
            let children: Vec<_> = processes.filter(|process| says(process, "status", &*parent)).collect();
            children
                .iter()
                .any(|child| says(child, "cmdline", program))
                .then_some(children)
                .ok_or_else(|| self.output())
        })
    }

    fn leftovers(&self, children: &[PathBuf]) -> Vec<String> {
        // A process that has ended but was not yet waited for has no command line.
        let running = children.iter().filter_map(|child| fs::read_to_string(child.join("cmdline")).ok());
        running.filter(|command| !command.is_empty()).chain(self.files()).collect()
    }
}

/// Runs each `sh` block of the tutorial in a shell with the demo's variables. The lines of the `text` block after it must
/// appear in its output, in that order. There, `...` stands for any text.
fn follow_tutorial(demo: &Demo, demos_output: &str) {
    let exports = demos_output.lines().filter(|line| line.trim_start().starts_with("export "));
    let (exports, mut output, mut checked) = (Vec::from_iter(exports).join("\n"), String::new(), 0);
    let blocks = include_str!("../../docs/start/tutorial.md").split("```").skip(1).step_by(2);
    for (language, block) in blocks.filter_map(|block| block.split_once('\n')) {
        if language == "sh" && !block.contains("cargo run") {
            let mut shell = Command::new("bash");
            shell.args(["-e", "-c", &format!("{exports}\n{block}")]).current_dir(demo.folder.path());
            output = run(shell.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", demo.folder.path())).success();
        } else if language == "text" {
            let mut rest = &*output;
            for part in block.lines().flat_map(|line| line.split("...")).map(str::trim) {
                rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in its place in:\n{output}")).1;
            }
            checked += 1;
        }
    }
    assert!(checked > 5);
}

#[test]
fn the_demo_measures_what_it_promises_and_keeps_a_usable_cluster_until_it_is_stopped() {
    let mut demo = Demo::start(&["--keep"]);
    for progress in
        ["is up after", "2. An IstioCNI", "3. Its", "4. A change", "5. Another", "6. With", "7. A", "tail -f"]
    {
        demo.wait_output(progress);
    }
    let output = demo.output();
    let mut rest = &*output;
    for expected in [
        "No container runs",
        "Healthy",
        "cni-1.30.3",
        "Helm revisions: 1\n",
        "change 100 times",
        "Passes of the operator over the resource: ",
        "Helm revisions: 1\n",
        "renewing its Lease: 0\n",
        "Helm revisions: 2\n",
        "Cause of revision 2: SpecChanged (DaemonSet/istio-cni-node",
        "team-pull-secret istio-cni-dockercfg-x",
        "Helm revisions: 2\n",
        "Writes by the other controller: 1\n",
        "Helm revisions while it waits: 2\n",
        "Helm revisions once it is approved: 3\n",
        "Helm revisions: 4\n",
        "export KUBECONFIG=",
    ] {
        rest = rest.split_once(expected).unwrap_or_else(|| panic!("no {expected:?} in its place in:\n{output}")).1;
    }

    let mut helm = Command::new(Program::Helm3.path().unwrap());
    helm.args(["list", "--all-namespaces", "--output=json"])
        .env_clear()
        .env("KUBECONFIG", rest.lines().next().unwrap());
    let listed = run(helm.env("HOME", demo.folder.path())).json();
    assert_eq!(listed.as_array().unwrap().iter().find(|it| it["name"] == "istio-cni").unwrap()["revision"], "4");
    let page = crate::ui::Address::of(&output);
    eventually("the page", || {
        ["Needs approval", "</span> Unhealthy</span> </td>"].iter().all(|part| page.get("/").contains(part))
    });

    follow_tutorial(&demo, &output);

    let children = demo.children_with("--http-addr");
    assert_eq!(demo.stop(Signal::INT), Some(0));
    assert_eq!(demo.leftovers(&children), [""; 0]);
}

#[test]
fn ctrl_c_in_the_middle_leaves_no_process_and_no_file() {
    let mut demo = Demo::start(&[]);
    let children = demo.children_with("--etcd-servers");
    assert!(!demo.files().is_empty());
    assert_eq!(demo.stop(Signal::INT), Some(130));
    assert_eq!(demo.leftovers(&children), [""; 0]);
}

#[test]
fn even_kill_9_leaves_no_process_and_no_file() {
    let mut demo = Demo::start(&[]);
    let children = demo.children_with("--etcd-servers");
    assert_eq!(demo.stop(Signal::KILL), None);
    retry("everything to be gone", || match &demo.leftovers(&children)[..] {
        [] => Ok(()),
        leftovers => Err(leftovers.join("\n")),
    });
}

#[test]
fn a_program_that_cannot_start_is_named() {
    let programs = Folder::new().unwrap();
    // `env` refuses etcd's flags.
    std::os::unix::fs::symlink("/usr/bin/env", programs.path().join("etcd")).unwrap();
    let mut demo = Demo::start(&["--programs", programs.path().to_str().unwrap()]);
    assert_eq!(demo.process.wait().unwrap().code(), Some(1));
    assert_contains(&demo.output(), "Error: etcd 3.4.16 ended");
    assert_eq!(demo.files(), [""; 0]);
}
