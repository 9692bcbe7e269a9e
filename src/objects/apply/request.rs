//! One object to apply, and what is sent for it given the live object.

use std::borrow::Cow;

use serde_json::Value;

use super::write::only_if_unchanged;
use crate::failure::{Failure, Reason};
use crate::fields::ceded::{self, Ceded};
use crate::fields::drift::covers;
use crate::fields::lasting::Lasting;
use crate::fields::repeats::NewRepeats;
use crate::fields::sets::Field;
use crate::fields::surplus::Change;
use crate::fields::{Path, ownership, repeats, replicas};
use crate::generated::ReadBackKeys;
use crate::objects::{Object, Scope, autoscaling, crd_schemas, nulls};

/// One object to apply, and what is known around it.
#[derive(Clone)]
pub struct ApplyRequest<'a> {
    pub object: &'a Object,
    /// The rest of the manifest.
    pub siblings: &'a [Object],
    /// The object's bodies in the last successful revision and in the attempts since, in that order.
    pub earlier: Vec<&'a Value>,
    /// Whether this very body was the last to be applied. Then only drift calls for a request.
    pub unchanged: bool,
    /// Whether the object didn't exist a moment ago.
    pub was_absent: bool,
    /// Whether the write is a repair, and no part of a revision.
    pub is_repair: bool,
    /// Fields that keep their live value this once.
    pub contested: Vec<Path>,
    /// The keys of a Secret that the chart reads back, and that always keep their live values.
    pub read_back: Option<ReadBackKeys<'a>>,
}

/// What an object is to become.
pub struct Wanted {
    /// The body, which may have repeats that an apply doesn't take.
    pub body: Value,
    /// The live fields that must go with this write, whoever holds them.
    pub leftovers: Vec<Field>,
}

impl<'a> ApplyRequest<'a> {
    pub fn new(object: &'a Object, siblings: &'a [Object]) -> Self {
        Self {
            object,
            siblings,
            earlier: Vec::new(),
            unchanged: false,
            was_absent: false,
            is_repair: false,
            contested: Vec::new(),
            read_back: None,
        }
    }

    /// A body for the dry run of an apply, which checks the rights and the schema.
    pub async fn body(&self, scope: &Scope, live: Option<&Value>) -> Result<Value, Failure> {
        let body = self.wanted(scope, live).await?.body;
        Ok(match repeats::collapsed(&body) {
            Cow::Owned(collapsed) => collapsed,
            Cow::Borrowed(_) => body,
        })
    }

    pub async fn wanted(&self, scope: &Scope, live: Option<&Value>) -> Result<Wanted, Failure> {
        let key = &self.object.key;
        // A task's Pod can't change, so a revision that leaves its spec alone can't mend it either.
        let is_fixed = key.is_task() && self.earlier.first().is_some_and(|old| old["spec"] == self.object.body["spec"]);
        let new = if scope.policy.gathers_repeats { NewRepeats::Gathered } else { NewRepeats::Collapsed };
        let accepted = nulls::accepted_body(scope, self.object).await?;
        let mut body = repeats::needed(&accepted, live, !self.is_repair && !is_fixed, new);
        let mut ceded = Ceded::of(key, &body, &scope.drift(self.is_repair));
        if ceded.is_past_limit {
            let message = "the rules about drift name more of its fields than the limit allows";
            return Err(Failure::new(Reason::LimitExceeded, message).about(key));
        }
        ownership::mark(&mut body, &scope.id, &scope.target_namespace);
        let Some(live) = live else { return Ok(Wanted { body, leftovers: Vec::new() }) };
        if let Some(keys) = self.read_back {
            keys.keep_live(&mut body, live);
            only_if_unchanged(&mut body, live);
        }
        crd_schemas::keep_what_is_held(scope, &mut body, live, self.siblings).await?;
        ceded.take_back_bundles(&body, live, &self.earlier);
        ceded.left.extend(self.left_as_found(live));
        let was_set = self.earlier.iter().any(|earlier| replicas().get(earlier).is_some());
        if !ceded.leaves(&replicas()) && autoscaling::governs(scope, self.object, live, self.siblings, was_set).await? {
            ceded.left.push(replicas());
        }
        let mut leftovers = self.leftovers(scope, &body, &ceded, live);
        if !self.is_repair {
            leftovers.extend(ceded.take_back_refused_bundle(key, &body, live));
        }
        if ceded.respect(&mut body, live, &self.earlier) {
            // A rule may cover all of `metadata`, but our watches need the label, and an apply may not name managers.
            if self.contested.is_empty() {
                ownership::label(&mut body, &scope.id);
            }
            body["metadata"].as_object_mut().map(|metadata| metadata.remove("managedFields"));
            only_if_unchanged(&mut body, live);
        }
        Ok(Wanted { body, leftovers })
    }

    /// The fields that keep their live value for what that value is.
    fn left_as_found(&self, live: &Value) -> impl Iterator<Item = Path> {
        let Object { key, body } = self.object;
        // A chart that shrinks a claim from its own earlier size is left for the server to refuse.
        let is_anothers = |size: &Path| {
            let mut sizes = self.earlier.iter().filter_map(|earlier| size.get(earlier).zip(size.get(live)));
            !sizes.next().is_some_and(|(deployed, found)| covers(deployed, found))
        };
        let size = Lasting::of(key, body, live).filter(|lasting| *lasting == Lasting::Enlarged).map(Lasting::path);
        let blanks = ceded::blanks(key, body, live, &self.earlier);
        self.contested.iter().cloned().chain(blanks).chain(size.filter(is_anothers))
    }

    fn leftovers(&self, scope: &Scope, wanted: &Value, ceded: &Ceded, live: &Value) -> Vec<Field> {
        let (key, ceded) = (&self.object.key, Vec::from_iter(ceded.paths().cloned()));
        let of_one = |(index, earlier): (usize, &&Value)| {
            // Of a repeat that was collapsed, the surviving item is the one that was written.
            let earlier = &repeats::needed(earlier, Some(live), true, NewRepeats::Collapsed);
            let filled = ceded::blanks(key, earlier, live, &[]).into_iter();
            let filled = filled.filter(|path| path.get(live).is_some_and(|value| value != ""));
            let once_ceded: Vec<_> =
                Ceded::of(key, earlier, &scope.drift(self.is_repair)).paths().cloned().chain(filled).collect();
            Change { earlier, wanted, was_applied: index == 0, ceded: &ceded, once_ceded: &once_ceded }.leftovers(live)
        };
        self.earlier.iter().enumerate().flat_map(of_one).collect()
    }
}
