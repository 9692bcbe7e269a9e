//! Compares the files with a cluster.

use std::collections::HashMap;

use super::admission::admit;
use super::findings::Findings;
use super::live_objects;
use super::objects::{self, Difference};
use crate::cli::files::Files;
use crate::cli::output::Failure;
use crate::cli::progress::Progress;
use crate::manifest::ObjectKey;
use crate::review::{preview_live, preview_live_deletion};
use crate::runtime::{Planned, desired_now, if_applied};

pub async fn compare(mut files: Files, progress: &Progress) -> Result<Findings, Failure> {
    if files.is_empty() {
        return Err(files.none_found().into());
    }
    let mut findings = Findings { warnings: files.warnings.clone(), ..Findings::default() };
    if files.resources.is_empty() {
        findings.warnings.push(files.none_found());
    }
    // Nothing tells whether a part that isn't followed is as the cluster has it.
    files.gaps.iter().for_each(|gap| findings.add_gap(gap, true));
    preview_releases(&mut files, &mut findings, progress).await?;
    let removals = live_objects::removals(&files, &mut findings).await?;
    preview_deletions(&mut files, &removals, &mut findings).await;
    let mut differences = live_objects::differences(&files, &mut findings).await?;
    differences
        .extend(removals.into_iter().filter(|removal| !findings.tells_of(&removal.key)).map(live_objects::tidied));
    objects::conclude(&mut findings, differences, &[&files.operator.context]);
    findings.warnings.extend(files.operator.context.cluster.api.take_deprecations());
    Ok(findings)
}

async fn preview_releases(files: &mut Files, findings: &mut Findings, progress: &Progress) -> Result<(), Failure> {
    let (mut admitted, mut warnings) = (Vec::new(), HashMap::new());
    for resource in files.resource_objects() {
        let key = ObjectKey::of(&resource);
        match admit(files, &resource).await {
            Ok((stored, warning)) => {
                let of_server = files.operator.context.cluster.api.take_deprecations();
                warnings.insert(key, Vec::from_iter(warning.into_iter().chain(of_server)));
                admitted.push(stored);
            }
            Err(error) => findings.refuse(&key, files.in_file(&key, &error)),
        }
    }
    let planned = if_applied(&files.operator, admitted, &[]).await?;
    let count = planned.len();
    for (index, Planned { resource, releases }) in planned.into_iter().enumerate() {
        progress.say(format_args!("Resources compared: {index} of {count}"));
        let key = ObjectKey::of(&resource);
        for desired in releases.map_err(|failure| findings.refuse(&key, failure.message)).unwrap_or_default() {
            let mut preview = preview_live(&mut files.operator.context, &resource, desired).await;
            preview.warnings.extend(warnings.get(&key).into_iter().flatten().cloned());
            findings.releases.push(preview);
        }
    }
    Ok(())
}

async fn preview_deletions(files: &mut Files, removals: &[Difference], findings: &mut Findings) {
    for resource in removals.iter().filter(|removal| !removal.stays).filter_map(|removal| removal.old.as_ref()) {
        for desired in desired_now(&files.operator, resource).await.map(|it| it.releases).unwrap_or_default() {
            findings.releases.push(preview_live_deletion(&mut files.operator.context, desired).await);
        }
    }
}
