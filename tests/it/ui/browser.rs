//! A headless Chromium, driven through WebDriver. It can reach nothing but loopback.

use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use evenkeel::sandbox::{Folder, Process};

use crate::support::*;

/// The key of an element's id in WebDriver's answers.
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

pub struct Browser {
    /// The address of the session.
    url: String,
    _driver: Process,
    _folder: Folder,
}

/// It uses no proxy, and follows no redirect.
pub fn loopback_client() -> reqwest::Client {
    let _ = server::provider().install_default();
    reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build().unwrap()
}

impl Browser {
    pub fn start() -> Self {
        let folder = Folder::new().unwrap();
        let log = folder.path().join("log");
        let driver = Process::spawn(
            Command::new("chromedriver").arg("--port=0").env("HOME", folder.path()).env("TMPDIR", folder.path()),
            &log,
        )
        .unwrap();
        let port = retry("ChromeDriver", || {
            let printed = std::fs::read_to_string(&log).unwrap();
            printed
                .split_once("successfully on port ")
                .and_then(|(_, rest)| Some(rest.split_once('.')?.0.to_owned()))
                .ok_or(printed)
        });
        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--no-first-run",
            "--no-proxy-server",
            "--disable-dev-shm-usage",
            "--window-size=1280,800",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ];
        flags.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let mut browser = Self { url: format!("http://127.0.0.1:{port}/session"), _driver: driver, _folder: folder };
        let options = json!({"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "SEVERE"}});
        let session = browser.send("", json!({"capabilities": {"alwaysMatch": options}})).unwrap();
        browser.url += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser
    }

    fn send(&self, path: &str, body: Value) -> Result<Value, String> {
        let request = loopback_client().post(format!("{}{path}", self.url)).body(body.to_string());
        let answer = block_on(async { request.send().await?.text().await }).unwrap();
        let value = serde_json::from_str::<Value>(&answer).unwrap()["value"].take();
        if value["error"].is_string() { Err(value["message"].to_string()) } else { Ok(value) }
    }

    pub fn open(&self, url: &str) {
        self.send("/url", json!({"url": url})).unwrap();
    }

    /// Runs the body of a function, which gets `argument` as `arguments[0]`.
    pub fn run(&self, script: &str, argument: &str) -> Value {
        retry("a script", || self.send("/execute/sync", json!({"script": script, "args": [argument]})))
    }

    /// The text of each element that a selector finds, as it is shown.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let script = "return [...document.querySelectorAll(arguments[0])].filter(it => it.checkVisibility()).map(it => it.innerText.trim())";
        serde_json::from_value(self.run(script, selector)).unwrap()
    }

    #[track_caller]
    pub fn wait_text(&self, selector: &str, part: &str) {
        retry(&format!("{part:?} in {selector}"), || {
            self.texts(selector)
                .iter()
                .any(|text| text.contains(part))
                .then_some(())
                .ok_or_else(|| self.texts("body").concat())
        });
    }

    #[track_caller]
    pub fn wait_texts(&self, selector: &str, expected: &[&str]) {
        retry(&format!("{expected:?} in {selector}"), || {
            let texts = self.texts(selector);
            (texts == expected).then_some(()).ok_or_else(|| format!("{texts:?}"))
        });
    }

    #[track_caller]
    fn act_on(&self, selector: &str, action: &str, body: &Value) {
        retry(selector, || {
            let found = self.send("/element", json!({"using": "css selector", "value": selector}))?;
            self.send(&format!("/element/{}/{action}", found[ELEMENT].as_str().unwrap()), body.clone())
        });
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.act_on(selector, "click", &json!({}));
    }

    #[track_caller]
    pub fn type_into(&self, selector: &str, text: &str) {
        self.act_on(selector, "value", &json!({"text": text}));
    }

    fn command(&self, name: &str, parameters: Value) -> Value {
        self.send("/goog/cdp/execute", json!({"cmd": name, "params": parameters})).unwrap()
    }

    /// Asserts that the screen fits a desk and a phone, that its text passes WCAG AA in light and in dark, that each control has a
    /// name, and that the browser has logged no error. `EVENKEEL_SCREENSHOTS` names a folder for pictures of it.
    #[track_caller]
    pub fn assert_is_usable(&self, name: &str) {
        for (scheme, width) in [("dark", 390), ("dark", 1280), ("light", 390), ("light", 1280)] {
            self.command(
                "Emulation.setEmulatedMedia",
                json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
            );
            let metrics = json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
            self.command("Emulation.setDeviceMetricsOverride", metrics);
            if let Some(folder) = std::env::var_os("EVENKEEL_SCREENSHOTS") {
                let picture = self.command("Page.captureScreenshot", json!({}));
                let file = std::path::Path::new(&folder).join(format!("{name}-{scheme}-{width}.png"));
                std::fs::write(file, BASE64_STANDARD.decode(picture["data"].as_str().unwrap()).unwrap()).unwrap();
            }
            let faults = self.run(&format!("{}\nreturn faults();", include_str!("faults.js")), "");
            assert_eq!(faults, json!([]), "{name}, {scheme}, {width} wide");
        }
        assert_eq!(self.send("/se/log", json!({"type": "browser"})).unwrap(), json!([]), "{name}");
    }
}
