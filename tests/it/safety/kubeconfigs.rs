//! What a kubeconfig may say, and what status says of one that is wrong.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::addresses::{new_kubeconfig, server_in};
use crate::support::bad_clusters::{release_through, store_kubeconfig_text};
use crate::support::*;

/// A SOCKS5 proxy that wants the login `me:p@ss`, and connects to one address only.
struct Socks {
    address: SocketAddr,
    tunnels: Arc<AtomicUsize>,
}

impl Socks {
    fn to(target: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let this = Self { address: listener.local_addr().unwrap(), tunnels: Arc::default() };
        let tunnels = this.tunnels.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let tunnels = tunnels.clone();
                std::thread::spawn(move || tunnel(client, target, &tunnels));
            }
        });
        this
    }
}

fn tunnel(mut client: TcpStream, target: SocketAddr, tunnels: &AtomicUsize) -> io::Result<()> {
    let [high, low] = target.port().to_be_bytes();
    let steps: [(&[u8], &[u8]); 3] = [
        (&[5, 1, 2], &[5, 2]),
        (b"\x01\x02me\x04p@ss", &[1, 0]),
        (&[5, 1, 0, 1, 127, 0, 0, 1, high, low], &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]),
    ];
    for (expected, answer) in steps {
        let mut received = vec![0; expected.len()];
        client.read_exact(&mut received)?;
        assert_eq!(received, expected);
        client.write_all(answer)?;
    }
    tunnels.fetch_add(1, Ordering::Relaxed);
    let mut server = TcpStream::connect(target)?;
    let (mut from_client, mut to_server) = (client.try_clone()?, server.try_clone()?);
    std::thread::spawn(move || io::copy(&mut from_client, &mut to_server).and(to_server.shutdown(Shutdown::Both)));
    io::copy(&mut server, &mut client).and(client.shutdown(Shutdown::Both))
}

#[test]
fn a_slip_in_a_kubeconfig_is_named_and_never_quoted_and_a_socks_proxy_connects() {
    let t = Scenario::new();
    t.chart("web", "1.0.0", &[("templates/settings.yaml", SETTINGS)]);
    let operator = t.start_operator();
    let mut kubeconfig = new_kubeconfig(&t);
    let web = release_through(&t, "web", "web", "edge");
    for (user, words) in [("{token:canary}", "line 6"), ("\n    token: |\n      canary", "token ends in a line break")]
    {
        let text = format!(
            "current-context: a\ncontexts: [{{name: a, context: {{cluster: b, user: c}}}}]\n\
             clusters: [{{name: b, cluster: {{server: '{}'}}}}]\nusers:\n- name: c\n  user: {user}\n",
            server_in(&kubeconfig)
        );
        store_kubeconfig_text(&t, "edge", &text);
        web.wait_until(words, |web| web["status"].to_string().contains(words));
        assert_contains(&web.wait_reason("Stalled", "KubeConfigInvalid"), words);
    }
    let said = format!("{}{:?}{}", web.get(), web.events(), operator.log());
    assert!(!said.contains("canary") && !said.contains("panicked"), "{said}");

    let socks = Socks::to(server_in(&kubeconfig).trim_start_matches("https://").parse().unwrap());
    kubeconfig["clusters"][0]["cluster"]["proxy-url"] = format!("socks5://me:p%40ss@{}", socks.address).into();
    store_kubeconfig_text(&t, "edge", &kubeconfig.to_string());
    web.wait_revision(1);
    assert!(socks.tunnels.load(Ordering::Relaxed) > 0);
}
