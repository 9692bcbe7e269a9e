//! No kubeconfig makes its reader panic, and none that is accepted runs a program, names a file or turns TLS checks off.
//!
//! No client is made from it, so nothing is sent.
#![no_main]

use evenkeel::fuzzing::read_kubeconfig;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(config) = read_kubeconfig(bytes).map(|kubeconfig| kubeconfig.config) else { return };
    let user = &config.auth_info;
    assert!(user.exec.is_none() && user.auth_provider.is_none());
    assert!(user.token_file.is_none() && user.client_certificate.is_none() && user.client_key.is_none());
    assert!(!config.accept_invalid_certs);
});
