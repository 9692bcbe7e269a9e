//! What Istio is told on OpenShift: the platform, and the cluster's TLS profile.

use serde_json::Value;

use super::{Values, get, remove, set, set_if_unset};
use crate::cluster::{Kind, Selection};
use crate::manifest::{items, text};
use crate::template::version::Version;

/// A cluster that serves this kind is OpenShift.
pub const MARK: &str = "operator.openshift.io/v1/OpenShiftAPIServer";

/// The cipher suites that Go has, by OpenSSL's name and by IANA's, in the order of OpenShift's profiles. The profile
/// Old has them all, and the others the first few.
const CIPHERS: [(&str, &str); 21] = [
    ("TLS_AES_128_GCM_SHA256", "TLS_AES_128_GCM_SHA256"),
    ("TLS_AES_256_GCM_SHA384", "TLS_AES_256_GCM_SHA384"),
    ("TLS_CHACHA20_POLY1305_SHA256", "TLS_CHACHA20_POLY1305_SHA256"),
    ("ECDHE-ECDSA-AES128-GCM-SHA256", "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256"),
    ("ECDHE-RSA-AES128-GCM-SHA256", "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"),
    ("ECDHE-ECDSA-AES256-GCM-SHA384", "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"),
    ("ECDHE-RSA-AES256-GCM-SHA384", "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384"),
    ("ECDHE-ECDSA-CHACHA20-POLY1305", "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256"),
    ("ECDHE-RSA-CHACHA20-POLY1305", "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256"),
    ("ECDHE-ECDSA-AES128-SHA256", "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256"),
    ("ECDHE-RSA-AES128-SHA256", "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256"),
    ("ECDHE-ECDSA-AES128-SHA", "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA"),
    ("ECDHE-RSA-AES128-SHA", "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA"),
    ("ECDHE-ECDSA-AES256-SHA", "TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA"),
    ("ECDHE-RSA-AES256-SHA", "TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA"),
    ("AES128-GCM-SHA256", "TLS_RSA_WITH_AES_128_GCM_SHA256"),
    ("AES256-GCM-SHA384", "TLS_RSA_WITH_AES_256_GCM_SHA384"),
    ("AES128-SHA256", "TLS_RSA_WITH_AES_128_CBC_SHA256"),
    ("AES128-SHA", "TLS_RSA_WITH_AES_128_CBC_SHA"),
    ("AES256-SHA", "TLS_RSA_WITH_AES_256_CBC_SHA"),
    ("DES-CBC3-SHA", "TLS_RSA_WITH_3DES_EDE_CBC_SHA"),
];
const CIPHERS_OF_MODERN: usize = 3;
const CIPHERS_OF_INTERMEDIATE: usize = 9;
/// The groups of every built-in profile.
const GROUPS: [&str; 4] = ["X25519MLKEM768", "X25519", "secp256r1", "secp384r1"];

/// Sets the platform on OpenShift, unless the values name one.
pub fn detect_platform(values: &mut Values, serves: &dyn Fn(&str) -> bool) {
    if serves(MARK) {
        set_if_unset(values, "global.platform", "openshift");
    }
}

/// The object that holds the cluster's TLS profile.
pub fn api_server() -> Selection {
    Selection::new(Kind::new("config.openshift.io/v1", "APIServer", "apiservers", false), "").named("cluster")
}

struct TlsProfile<'a> {
    ciphers: Vec<&'static str>,
    groups: Vec<&'a str>,
    /// None for a minimum below 1.2, which Istio doesn't offer.
    minimum: Option<&'static str>,
}

impl<'a> TlsProfile<'a> {
    fn of(profile: &'a Value) -> Self {
        let built_in = |count: usize, minimum| Self {
            ciphers: CIPHERS.iter().take(count).map(|(_, iana)| *iana).collect(),
            groups: GROUPS.into(),
            minimum,
        };
        let custom = &profile["custom"];
        let iana = |name: &Value| CIPHERS.iter().find(|(a, b)| name == a || name == b).map(|(_, iana)| *iana);
        match text(&profile["type"]) {
            "Old" => built_in(CIPHERS.len(), None),
            "Modern" => built_in(CIPHERS_OF_MODERN, Some("1.3")),
            "Custom" => Self {
                ciphers: items(&custom["ciphers"]).iter().filter_map(iana).collect(),
                groups: items(&custom["groups"]).iter().map(text).collect(),
                minimum: match text(&custom["minTLSVersion"]) {
                    "VersionTLS12" => Some("1.2"),
                    "VersionTLS13" => Some("1.3"),
                    _ => None,
                },
            },
            _ => built_in(CIPHERS_OF_INTERMEDIATE, Some("1.2")),
        }
    }
}

/// Fills in the TLS settings that the values lack, if the cluster asks all components to follow its profile.
pub fn follow_tls_profile(values: &mut Values, api_server: &Value, istio: &Version) {
    let TlsProfile { ciphers, groups, minimum } = TlsProfile::of(&api_server["spec"]["tlsSecurityProfile"]);
    if api_server["spec"]["tlsAdherence"] != "StrictAllComponents" || ciphers.is_empty() {
        return;
    }
    for section in ["meshConfig.tlsDefaults", "meshConfig.meshMTLS"] {
        let (suites, protocol) = (format!("{section}.cipherSuites"), format!("{section}.minProtocolVersion"));
        set_if_unset(values, &suites, ciphers.clone());
        minimum
            .into_iter()
            .for_each(|least| set_if_unset(values, &protocol, format!("TLSV{}", least.replace('.', "_"))));
        // Envoy takes no cipher suites with TLS 1.3.
        if get(values, &protocol).is_some_and(|protocol| protocol == "TLSV1_3") {
            remove(values, &suites);
        }
    }
    if !groups.is_empty() {
        set_if_unset(values, "meshConfig.tlsDefaults.ecdhCurves", Vec::from_iter(groups.into_iter().map(curve)));
    }
    let mut arguments = get(values, "pilot.extraContainerArgs").map_or(&[][..], items).to_vec();
    // An istiod before 1.29 exits when it is given a minimum.
    let minimum = minimum.filter(|_| (istio.major, istio.minor) >= (1, 29)).map(str::to_owned);
    for (flag, value) in [("--tls-cipher-suites", Some(ciphers.join(","))), ("--tls-min-version", minimum)] {
        let is_given = arguments.iter().any(|argument| text(argument).split('=').next() == Some(flag));
        arguments.extend(value.filter(|_| !is_given).map(|value| format!("{flag}={value}").into()));
    }
    set(values, "pilot.extraContainerArgs", arguments);
}

/// A group by the name that Envoy has for it.
fn curve(group: &str) -> &str {
    match group {
        "secp256r1" | "prime256v1" => "P-256",
        "secp384r1" => "P-384",
        "secp521r1" => "P-521",
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn with_profile(values: Value, adherence: &str, profile: Value, version: &str) -> Value {
        let mut values = values.as_object().unwrap().clone();
        let server = json!({"spec": {"tlsAdherence": adherence, "tlsSecurityProfile": profile}});
        follow_tls_profile(&mut values, &server, &Version::parse(version).unwrap());
        values.into()
    }

    #[test]
    fn the_profile_fills_in_only_what_is_unset_and_only_when_the_cluster_insists() {
        let strict = |values, profile| with_profile(values, "StrictAllComponents", profile, "1.30.3");
        let custom = |ciphers: Value| {
            let spec = json!({"ciphers": ciphers, "minTLSVersion": "VersionTLS12", "groups": ["prime256v1"]});
            json!({"type": "Custom", "custom": spec})
        };
        assert_eq!(with_profile(json!({}), "LegacyAdheringComponentsOnly", Value::Null, "1.30.3"), json!({}));
        assert_eq!(strict(json!({}), custom(json!(["DHE-RSA-AES128-GCM-SHA256"]))), json!({}));

        let own = json!({
            "meshConfig": {"meshMTLS": {"minProtocolVersion": "TLSV1_3", "cipherSuites": ["mine"]}},
            "pilot": {"extraContainerArgs": ["--tls-min-version=1.3"]},
        });
        let suite = "TLS_RSA_WITH_AES_128_CBC_SHA";
        let expected = json!({
            "meshConfig": {
                "meshMTLS": {"minProtocolVersion": "TLSV1_3"},
                "tlsDefaults": {"minProtocolVersion": "TLSV1_2", "cipherSuites": [suite], "ecdhCurves": ["P-256"]},
            },
            "pilot": {"extraContainerArgs": ["--tls-min-version=1.3", format!("--tls-cipher-suites={suite}")]},
        });
        assert_eq!(strict(own, custom(json!(["unknown", "AES128-SHA"]))), expected);

        let default = strict(json!({}), Value::Null);
        assert_eq!(items(&default["meshConfig"]["meshMTLS"]["cipherSuites"]).len(), 9);
        assert_eq!(default["pilot"]["extraContainerArgs"][1], "--tls-min-version=1.2");
        let modern = with_profile(json!({}), "StrictAllComponents", json!({"type": "Modern"}), "1.28.6");
        assert_eq!(modern["meshConfig"]["meshMTLS"], json!({"minProtocolVersion": "TLSV1_3"}));
        assert_eq!(items(&modern["pilot"]["extraContainerArgs"]).len(), 1);
    }
}
