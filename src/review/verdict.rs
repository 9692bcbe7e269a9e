//! What the operator would do with a live release, whoever drives it now.

use serde::Serialize;
use serde_json::{Value, json};

use super::caller::act_as_caller;
use super::deprecations::{Deprecations, OldApi};
use super::listing::Preview;
use super::live::preview_live;
use super::past;
use crate::api::status::Cause;
use crate::failure::Failure;
use crate::kinds::Controller;
use crate::reconcile::assess::documents;
use crate::reconcile::observe::read_record;
use crate::reconcile::{Context, Desired, Release};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    Leave,
    /// An install and an uninstall count as this too.
    Upgrade,
    Refuse,
    /// Something that the answer depends on can't be read.
    Unknown,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CheckedRelease {
    pub verdict: Verdict,
    /// The controller that the resource's kind belongs to.
    pub controller: Option<&'static str>,
    /// How the release would fare differently than under that controller.
    pub differences: Vec<String>,
    pub deprecated_apis: Vec<OldApi>,
    #[serde(flatten)]
    pub preview: Preview,
}

impl CheckedRelease {
    /// Goes by what the preview says alone.
    pub fn new(preview: Preview) -> Self {
        let verdict = if !preview.errors.is_empty() {
            if preview.is_unsure { Verdict::Unknown } else { Verdict::Refuse }
        } else if preview.differs && !preview.suspended {
            Verdict::Upgrade
        } else {
            Verdict::Leave
        };
        Self { verdict, controller: None, differences: Vec::new(), deprecated_apis: Vec::new(), preview }
    }

    pub async fn of_resource(
        context: &mut Context,
        resource: &Value,
        desired: Desired,
        controller: Option<Controller>,
        deprecations: &mut Deprecations,
    ) -> Self {
        let mut checked = Self::new(preview_live(context, resource, desired.clone()).await);
        let objects = checked.look_at_objects(context, desired, deprecations).await;
        checked.controller = controller.map(|controller| controller.name);
        checked
            .differences
            .extend(controller.iter().flat_map(|controller| (controller.differences)(resource, &objects)));
        checked
    }

    /// For a release that no resource names, and that the operator therefore leaves alone.
    pub async fn of_plain(context: &mut Context, namespace: &str, name: &str, deprecations: &mut Deprecations) -> Self {
        let nothing = json!({"metadata": {"namespace": namespace}});
        let desired = Desired::new(&nothing, namespace, name, Err(Failure::internal("no resource names the release")));
        let mut checked = Self::new(Preview { release: desired.id.to_string(), ..Preview::default() });
        checked.look_at_objects(context, desired, deprecations).await;
        checked
    }

    /// Notes the old APIs among the deployed objects and those that would be added. Returns all of those.
    async fn look_at_objects(
        &mut self,
        context: &mut Context,
        mut desired: Desired,
        deprecations: &mut Deprecations,
    ) -> Vec<Value> {
        act_as_caller(context, &mut desired).await;
        let mut objects = Vec::new();
        let added = self.preview.changes.iter().filter(|change| change.change == "added");
        objects.extend(
            added.map(|it| json!({"apiVersion": it.api_version, "kind": it.kind, "metadata": {"name": it.name}})),
        );
        let Ok(release) = Release::connected(context, &desired).await else { return objects };
        if self.preview.reason != Some(Cause::Installed) {
            match deployed_objects(&release).await {
                Ok(deployed) => objects.extend(deployed),
                Err(failure) => {
                    self.preview.warnings.push(release.scrub(&format!("its objects can't be read: {failure}")))
                }
            }
        }
        for object in &objects {
            let found = deprecations.of(&release.scope, object).await;
            self.deprecated_apis.extend(found);
        }
        objects
    }
}

async fn deployed_objects(release: &Release<'_>) -> Result<Vec<Value>, Failure> {
    let mut stored = past::read_heads(release).await?;
    let Some(revision) = stored.deployed().or(stored.newest()).map(|head| head.revision) else { return Ok(Vec::new()) };
    read_record(release, &mut stored, revision).await?;
    match stored.record(revision) {
        Some(record) => documents(record).await,
        None => Err(Failure::internal(format!("Helm's record of revision {revision} is damaged"))),
    }
}
