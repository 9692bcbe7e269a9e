//! The image that `deploy/image/build` makes, from a real registry to an installed release.
//!
//! No container engine takes part. The test does what one would do, with a mount namespace and `chroot`.

use std::fs;
use std::path::Path;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use evenkeel::sandbox::Process;

use crate::sources::Distribution;
use crate::support::*;

const IS_ISOLATED: &str = "EVENKEEL_TEST_HAS_OWN_NETWORK";

/// The Deployment's arguments listen on every interface, so the test runs again where loopback is the only one.
#[test]
#[ignore = "needs root, umoci, skopeo and docker-registry"]
fn the_image_installs_a_release_as_the_deployment_runs_it() {
    if std::env::var_os(IS_ISOLATED).is_some() {
        return check_image();
    }
    // Nothing can be fetched from in there.
    for program in [Program::Etcd, Program::ApiServer, Program::ControllerManager, Program::Kubectl] {
        program.path().unwrap();
    }
    let mut again = Command::new("unshare");
    again.args(["--net", "sh", "-c", r#"ip link set lo up && exec "$@""#, "-"]).arg(std::env::current_exe().unwrap());
    again.args(["--ignored", "--nocapture", "image::the_image_installs"]).env(IS_ISOLATED, "1");
    assert_contains(&run(&mut again).success(), "1 passed");
}

/// Builds the image, pushes it, pulls it and unpacks it into `folder/bundle`. Returns the image's configuration.
fn through_a_registry(folder: &Path) -> Value {
    let mut build = Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("deploy/image/build"));
    let program = std::env::var_os("EVENKEEL_BINARY").unwrap_or(env!("CARGO_BIN_EXE_evenkeel").into());
    run(build.arg(folder.join("image.tar")).env("EVENKEEL_BINARY", program)).success();
    let registry = Distribution::start(json!({}), json!({}), &[]);
    let pushed = format!("docker://{}/evenkeel:{}", registry.host, env!("CARGO_PKG_VERSION"));
    let in_folder = |line: &str| {
        let mut words = line.split(' ');
        run(Command::new(words.next().unwrap()).args(words).current_dir(folder))
    };
    in_folder(&format!("skopeo copy --dest-tls-verify=false oci-archive:image.tar {pushed}")).success();
    in_folder(&format!("skopeo copy --src-tls-verify=false {pushed} oci:pulled:image")).success();
    in_folder("umoci unpack --image pulled:image bundle").success();
    in_folder("skopeo inspect --config oci:pulled:image").json()["config"].take()
}

/// Gives the root what the kubelet mounts for a ServiceAccount, and returns the API server's port.
fn mount_account(t: &Scenario, root: &Path) -> String {
    let cluster = t.kubectl("config view --raw --flatten --output json").json()["clusters"][0]["cluster"].take();
    let authority = BASE64_STANDARD.decode(cluster["certificate-authority-data"].as_str().unwrap()).unwrap();
    let folder = root.join("var/run/secrets/kubernetes.io/serviceaccount");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("ca.crt"), authority).unwrap();
    fs::write(folder.join("namespace"), "evenkeel").unwrap();
    fs::write(folder.join("token"), t.kubectl("create token evenkeel").success().trim()).unwrap();
    cluster["server"].as_str().unwrap().rsplit(':').next().unwrap().to_owned()
}

fn words(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().unwrap().iter().map(|word| word.as_str().unwrap())
}

fn check_image() {
    let t = Scenario::without_crds().in_namespace("evenkeel");
    let config = through_a_registry(t.scratch());
    let root = t.scratch().join("bundle/rootfs");
    let programs = run(Command::new("find").current_dir(&root).args([".", "-type", "f", "-path", "*bin/*"])).success();
    assert_eq!(programs, "./usr/local/bin/evenkeel\n");
    assert!(root.join("usr/share/zoneinfo/Europe/Berlin").is_file());
    assert_contains(&fs::read_to_string(root.join("etc/ssl/certs/ca-certificates.crt")).unwrap(), "BEGIN CERTIFICATE");
    assert_eq!(config["User"], "65532:65532");

    t.kubectl("apply -k deploy").success();
    let arguments = t.object("Deployment", "evenkeel").field("/spec/template/spec/containers/0/args");
    let port = mount_account(&t, &root);
    ["proc", "dev"].iter().for_each(|folder| fs::create_dir(root.join(folder)).unwrap());
    let enter = r#"mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" && mount -t proc proc "$0/proc" &&
        mount --rbind /dev "$0/dev" && exec "$@""#;
    let mut container = Command::new("unshare");
    container.args(["--mount", "sh", "-c", enter]).arg(&root);
    container.args(["setpriv", "--no-new-privs", "chroot", "--userspec", config["User"].as_str().unwrap()]).arg(&root);
    container.args(words(&config["Entrypoint"]).chain(words(&arguments)));
    container.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    container.env("KUBERNETES_SERVICE_HOST", "127.0.0.1").env("KUBERNETES_SERVICE_PORT", port);
    let log = t.scratch().join("container.log");
    let mut operator = Process::spawn(&mut container, &log).unwrap();

    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    for host in ["127.0.0.1", "[::1]"] {
        retry(&format!("the probe over {host} to pass"), || {
            assert!(operator.exit_status().unwrap().is_none(), "{}", fs::read_to_string(&log).unwrap());
            let probe = async { client.get(format!("http://{host}:8080/readyz")).send().await?.error_for_status() };
            block_on(probe).map_err(|error| error.to_string())
        });
        std::net::TcpStream::connect(format!("{host}:9443")).unwrap();
    }
    t.apply(include_str!("../../examples/istio-cni.yaml")).wait_revision(1);
    assert!(t.in_namespace("kube-system").object("DaemonSet", "istio-cni-node").exists());

    let status = fs::read_to_string(format!("/proc/{}/status", operator.id())).unwrap();
    assert_contains(&status, "Uid:\t65532\t65532");
    assert_contains(&status, "CapEff:\t0000000000000000");
    let write = fs::write(format!("/proc/{}/root/tmp/file", operator.id()), "");
    assert_eq!(write.unwrap_err().kind(), std::io::ErrorKind::ReadOnlyFilesystem);
    operator.signal(rustix::process::Signal::TERM).unwrap();
    assert_eq!(operator.wait().unwrap().code(), Some(0));
}
