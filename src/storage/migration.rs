//! Brings a pin of an earlier format up to date as it is read. The Secret changes only with the next write of the pin.

use serde_json::{Map, Value, json};

/// None for a pin that is damaged.
pub fn from_format_1(pin: Value) -> Option<Value> {
    let Value::Object(mut pin) = pin else { return None };
    let mut tries = take_map(&mut pin, "tries");
    let mut progress = take_map(&mut pin, "progress");

    // The failure's reason was never read.
    let message = progress.get("failure").map_or(Value::Null, |failure| failure[1].clone());
    progress.insert("failure".into(), message.clone());
    if let Some(refusals) = progress.remove("refusals") {
        let entry = pin.get("entries")?.as_array()?.last()?;
        let counter = if entry["action"] == "Install" { "installs" } else { "upgrades" };
        let last = json!({
            "action": entry["action"], "revision": entry["revision"], "at": entry["at"], "chart": "",
            "message": message.as_str().unwrap_or_default(), "isTest": false, "isUninstalled": false,
        });
        tries.insert("of".into(), refusals["round"].clone());
        tries.insert(counter.into(), refusals["count"].clone());
        tries.insert("all".into(), refusals["count"].clone());
        tries.insert("last".into(), last);
    }
    if let Some(cause) = tries.remove("uninstalling").filter(|cause| !cause.is_null()) {
        pin.insert("uninstalling".into(), json!({"cause": cause}));
    }
    // The old id didn't stand for all of the changes, so the plan gets a new one.
    if let Some(planned) = pin.get_mut("planned").and_then(Value::as_object_mut) {
        planned.insert("changes".into(), "".into());
    }
    let request = pin.remove("holdRequest");
    let time = request.as_ref().and_then(|id| id.as_str()?.parse::<jiff::Timestamp>().ok());
    pin.insert("holdRequests".into(), json!({"ids": Vec::from_iter(request), "forgottenUntil": time}));

    pin.insert("tries".into(), tries.into());
    pin.insert("progress".into(), progress.into());
    pin.insert("plans".into(), 0.into());
    pin.insert("format".into(), 2.into());
    Some(pin.into())
}

fn take_map(pin: &mut Map<String, Value>, field: &str) -> Map<String, Value> {
    match pin.remove(field) {
        Some(Value::Object(map)) => map,
        _ => Map::new(),
    }
}
