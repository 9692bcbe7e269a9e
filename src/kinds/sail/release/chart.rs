//! The chart that a release is rendered from: Istio's own with a few edits, or the one in Sail's record.

use std::sync::Arc;

use bstr::ByteSlice;
use serde_json::{Value, json};

use super::kept::{Asked, Kept};
use crate::chart::values::merge;
use crate::chart::{Chart, File};
use crate::failure::Failure;
use crate::kinds::sail::settings::Settings;
use crate::kinds::sail::values::images::{self, Slot};
use crate::kinds::sail::values::{self, Values};
use crate::kinds::sail::{lease, version};
use crate::manifest::text;
use crate::reconcile::inputs::chart_failure;
use crate::reconcile::{BorrowedCrds, ChartAdapter, ChartOffer, Respell, Spec};
use crate::storage::{Record, RecordStatus};

/// A chart that came from Sail's record has this annotation, with a [`Kept`]. It is stored with each later record.
const KEPT_ANNOTATION: &str = "evenkeel.dev/kept";
/// Sail puts this label on every object of a manifest.
pub const SAILS_LABEL: &str = "managed-by: sail-operator";
/// Sail's copy of `istiod` lacks this label. It is in the Pod template, so istiod would restart at each change of hands.
const OWNER_LABEL: &str = "install.operator.istio.io/owning-resource";
const CRDS_FILE: &str = "files/crd-all.gen.yaml";

#[derive(Clone, Copy, PartialEq)]
pub enum Component {
    Base,
    Istiod,
    /// Istio has no such chart. It is the templates for tags out of `istiod`.
    RevisionTags,
    Cni,
    ZTunnel,
}

impl Component {
    fn name(self) -> &'static str {
        match self {
            Self::Base => "base",
            Self::Istiod => "istiod",
            Self::RevisionTags => "revisiontags",
            Self::Cni => "cni",
            Self::ZTunnel => "ztunnel",
        }
    }

    /// The images that are filled in here. Those of istiod are in its revision's values already.
    fn slots(self) -> &'static [Slot] {
        match self {
            Self::Cni => images::OF_CNI,
            Self::ZTunnel => images::OF_ZTUNNEL,
            _ => &[],
        }
    }

    /// The chart that is installed, given the one that Istio publishes.
    fn edit(self, published: Arc<Chart>) -> Result<Arc<Chart>, Failure> {
        let mut files = published.all_files().to_vec();
        match self {
            Self::Cni | Self::ZTunnel => return Ok(published),
            // Istio's CRDs belong to no release, so that none can delete them.
            Self::Base => files.retain(|file| ![CRDS_FILE, "templates/crds.yaml"].contains(&&*file.name)),
            Self::Istiod => {}
            Self::RevisionTags => {
                let wanted =
                    ["values.yaml", "files/profile-", "templates/revision-tags", "templates/zzz_", "templates/_"];
                files.retain(|file| wanted.iter().any(|start| file.name.starts_with(start)));
                let version = &published.metadata.version;
                let metadata =
                    json!({"apiVersion": "v2", "name": self.name(), "version": "0.1.0", "appVersion": version});
                files.push(File { name: "Chart.yaml".into(), data: metadata.to_string().into() });
            }
        }
        for file in files.iter_mut().filter(|file| file.name.starts_with("templates/")) {
            let lines = file.data.lines_with_terminator().filter(|line| !line.contains_str(OWNER_LABEL));
            file.data = bstr::concat(lines).into();
        }
        Chart::from_files(files).map(Arc::new).map_err(chart_failure)
    }
}

pub struct IstioChart {
    component: Component,
    settings: Arc<Settings>,
    /// The version as the resource writes it.
    written: String,
    /// Whether Sail may have made the newest record, although the release has a pin.
    was_sails: bool,
    image_settings: String,
    /// The values that users have written. No image is filled in that they choose.
    users: Values,
    /// Those of them that are the resource's own, and not its target's. Sail has filled in any image that these leave open.
    own: Values,
}

/// A chart from a record, with what is still kept of it.
struct KeptChart {
    chart: Chart,
    kept: Kept,
}

impl IstioChart {
    pub fn new(component: Component, settings: &Arc<Settings>, resource: &Value, written: &str) -> Self {
        let (settings, was_sails) = (settings.clone(), lease::has_sails_finalizer(resource));
        Self {
            component,
            settings,
            written: written.into(),
            was_sails,
            image_settings: String::new(),
            users: Values::new(),
            own: Values::new(),
        }
    }

    /// `own` are the resource's own values, and `users` those together with what it takes from a target.
    pub fn with_images(self, own: &Values, users: Values) -> Self {
        Self { image_settings: images::settings_digest(self.component.slots(), own), users, own: own.clone(), ..self }
    }

    pub fn into_spec(self, values: Values, digest: String) -> Spec {
        let published = if self.component == Component::RevisionTags { Component::Istiod } else { self.component };
        let source = self.settings.source(published.name(), &self.written);
        let borrowed_crds = self.borrowed_crds(&values);
        let respell: Respell = values::spelling::respell;
        Spec {
            borrowed_crds,
            respell: Some(respell),
            adapter: Some(Arc::new(self)),
            ..Spec::new(source, values, digest)
        }
    }

    /// Istio's CRDs come with each istiod, because a mesh need not have a release of `base`.
    fn borrowed_crds(&self, values: &Values) -> Option<BorrowedCrds> {
        let is_confined = values::get(values, "global.resourceScope").is_some_and(|scope| scope == "namespace");
        let except = values::get(values, "base.excludedCRDs").and_then(Value::as_array).into_iter().flatten();
        (self.component == Component::Istiod && !is_confined).then(|| BorrowedCrds {
            chart: self.settings.source(Component::Base.name(), &self.written),
            file: CRDS_FILE,
            except: except.map(|name| text(name).into()).collect(),
        })
    }

    /// The chart from a record, while it is still to be kept.
    ///
    /// The chart is rendered with the operator's rights, so the pin must vouch for it. Only a takeover goes without.
    fn kept(&self, offer: &ChartOffer) -> Result<Option<KeptChart>, Failure> {
        let found = offer.chart.as_ref().map(|chart| chart.metadata.version.as_str());
        let asked = Asked { written: &self.written, found, image_settings: self.image_settings.clone() };
        let deployed = offer.records.iter().position(|record| record.info.status == RecordStatus::Deployed);
        for (index, record) in offer.records.iter().enumerate() {
            let is_sails = record.manifest.contains(SAILS_LABEL);
            if !is_sails && !record.chart_has_annotation(KEPT_ANNOTATION) {
                continue;
            }
            let mut recorded = record.chart();
            let Some(then) = self.note_for(record, &recorded, &asked)? else { continue };
            let (Some(now), Some(as_it_was)) = (then.clone().now(&asked), annotated(&mut recorded, &then)) else {
                continue;
            };
            let was = as_it_was.digest().to_owned();
            let Some(chart) = (if now == then { Some(as_it_was) } else { annotated(&mut recorded, &now) }) else {
                continue;
            };
            let is_takeover =
                index == deployed.unwrap_or(0) && (offer.pinned_chart.is_none() || is_sails && self.was_sails);
            if is_takeover
                || offer.pinned_chart.as_ref().is_some_and(|pinned| *pinned == was || pinned == chart.digest())
            {
                return Ok(Some(KeptChart { chart, kept: now }));
            }
        }
        Ok(None)
    }

    /// What was kept when a record of ours was made, or what is to be kept of one of Sail's.
    fn note_for(&self, record: &Record, recorded: &Value, asked: &Asked) -> Result<Option<Kept>, Failure> {
        let metadata = &recorded["metadata"];
        if metadata["name"] != self.component.name() || recorded["templates"].as_array().is_none_or(Vec::is_empty) {
            return Ok(None);
        }
        if let Some(note) = metadata["annotations"][KEPT_ANNOTATION].as_str() {
            return Ok(serde_json::from_str(note).ok());
        }
        let running = text(&metadata[if self.component == Component::RevisionTags { "appVersion" } else { "version" }]);
        let mut config = record.config.clone().unwrap_or_default();
        let images = images::found_in(self.component.slots(), &self.own, &config);
        // Sail 1.29 installs no validator for the tag `default`. A new one would refuse all of Istio's configuration
        // until istiod had noticed it.
        let is_base_of_tag = self.component == Component::Base && config.contains_key("revisionTags");
        config.retain(|key, value| is_base_of_tag && key == "defaultRevision" && value == "");
        Kept::new(asked, running, images, config)
    }

    /// The chart reads its settings at the top level. Istio's proxies need TLS 1.2 for FIPS only up to 1.30.0.
    fn finish_ztunnel(&self, values: &mut Values, images: Values, chart_version: &str) {
        let mut own = Values::from_iter(self.users.get("ztunnel").map(|own| ("ztunnel".into(), own.clone())));
        merge(&mut own, images);
        match version::parse(chart_version).filter(|_| self.settings.is_fips) {
            Some(version) if (version.major, version.minor, version.patch) <= (1, 30, 0) => {
                values::set_if_unset(&mut own, "ztunnel.env.TLS12_ENABLED", "true");
            }
            Some(_) => {
                [&mut own, &mut *values].into_iter().for_each(|all| values::remove(all, "ztunnel.env.TLS12_ENABLED"))
            }
            None => {}
        }
        if let Some(Value::Object(top)) = own.get("ztunnel") {
            merge(values, top.clone());
        }
        merge(values, own);
    }
}

/// Loads a record's chart with a note of what is kept. None if the record's copy is damaged.
fn annotated(recorded: &mut Value, kept: &Kept) -> Option<Chart> {
    let metadata = recorded.get_mut("metadata")?.as_object_mut()?;
    let annotations = metadata.entry("annotations").or_insert_with(|| json!({})).as_object_mut()?;
    annotations.insert(KEPT_ANNOTATION.into(), json!(kept).to_string().into());
    Chart::from_record(recorded).ok()
}

impl ChartAdapter for IstioChart {
    fn adapt(&self, offer: ChartOffer, values: &mut Values) -> Result<Arc<Chart>, Failure> {
        let (chart, kept) = match self.kept(&offer)? {
            Some(KeptChart { chart, kept }) => (Arc::new(chart), Some(kept)),
            None => (self.component.edit(offer.chart?)?, None),
        };
        let version = &chart.metadata.version;
        let mut images = images::configured(self.component.slots(), &self.users, &self.settings, version);
        if let Some(kept) = kept {
            // Under the first render rules an IstioCNI passes empty lists on, unless Sail has run it without them.
            values::drop_empty_lists(values);
            kept.lay_images_over(&mut images);
            merge(values, kept.values);
        }
        match self.component {
            Component::ZTunnel => self.finish_ztunnel(values, images, version),
            _ => merge(values, images),
        }
        Ok(chart)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fips_asks_only_an_older_ztunnel_for_tls_1_2() {
        let mut settings = Settings::default();
        settings.is_fips = true;
        let settings = Arc::new(settings);
        for (version, own, expected) in [
            ("1.30.0", json!({}), json!("true")),
            ("1.29.2", json!({"TLS12_ENABLED": "false"}), json!("false")),
            ("1.30.1", json!({"TLS12_ENABLED": "true"}), Value::Null),
        ] {
            let mut values = Values::from_iter([("ztunnel".into(), json!({"env": own}))]);
            let chart = IstioChart::new(Component::ZTunnel, &settings, &Value::Null, version);
            chart.with_images(&values, values.clone()).finish_ztunnel(&mut values, Values::new(), version);
            assert_eq!(values["env"]["TLS12_ENABLED"], expected, "{version}");
            assert_eq!(values["ztunnel"]["env"]["TLS12_ENABLED"], expected, "{version}");
        }
    }
}
