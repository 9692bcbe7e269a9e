//! What a user wants of one resource, as the positions of some knobs.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    ChartRelease,
    HelmRelease,
    Istio,
}

impl Family {
    pub fn kinds(self) -> &'static [Kind] {
        match self {
            Self::ChartRelease => &[Kind::ChartRelease],
            Self::HelmRelease => &[Kind::HelmRelease],
            Self::Istio => &[Kind::Istio, Kind::IstioRevision, Kind::IstioRevisionTag, Kind::ZTunnel, Kind::IstioCNI],
        }
    }
}

/// Each variant is spelt as the kind is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    ChartRelease,
    HelmRelease,
    Istio,
    IstioRevision,
    IstioRevisionTag,
    ZTunnel,
    IstioCNI,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Knob {
    /// A value that changes a ConfigMap.
    Colour,
    /// A value that restarts the workload.
    Image,
    /// A value that adds or drops an object.
    Extra,
    /// The same for an object that is kept when it is dropped.
    Kept,
    /// A value that changes an immutable field.
    Seal,
    /// A value that the chart doesn't use.
    Unused,
    /// A value in a ConfigMap that the resource refers to.
    Referenced,
    Version,
    ChartName,
    /// Whether a ChartRelease's chart comes from the charts folder, in place of one of Flux's sources.
    FromFolder,
    /// The revision that a tag leads to. One of the three is in another namespace.
    Target,
    ReleaseName,
    TargetNamespace,
    StorageNamespace,
    /// Whether a ChartRelease has a kubeconfig. It is turned only before the install.
    Remote,
    /// Which of the two clusters the release is in.
    Cluster,
    /// The name of the kubeconfig's Secret.
    SecretName,
    DisableHooks,
    /// Whether a chart of another name is an upgrade.
    InPlaceUpdate,
    Manual,
    ClosedWindow,
}

impl Knob {
    /// Whether turning it can't change what is due, and so must keep a plan's id and a hold.
    pub fn is_neutral(self) -> bool {
        matches!(self, Self::SecretName | Self::Manual | Self::ClosedWindow)
    }
}

#[derive(Clone, Debug)]
pub struct Wish {
    pub kind: Kind,
    turns: BTreeMap<Knob, usize>,
}

impl Wish {
    pub fn new(kind: Kind) -> Self {
        Self { kind, turns: BTreeMap::new() }
    }

    pub fn turned(&self, knob: Knob) -> Self {
        let mut next = self.clone();
        *next.turns.entry(knob).or_default() += 1;
        next
    }

    pub fn turns(&self, knob: Knob) -> usize {
        self.turns.get(&knob).copied().unwrap_or_default()
    }

    pub fn is(&self, knob: Knob) -> bool {
        self.turns(knob) % 2 == 1
    }

    /// The option that a knob is at. The options come round again, so a walk also takes changes back.
    pub fn choose<T: Copy>(&self, knob: Knob, options: &[T]) -> T {
        options[self.turns(knob) % options.len()]
    }

    pub fn has_kubeconfig(&self) -> bool {
        match self.kind {
            Kind::ChartRelease => self.is(Knob::Remote),
            Kind::HelmRelease => self.is(Knob::Cluster),
            _ => false,
        }
    }

    /// The knobs that change the release or its place. One that is listed twice is turned twice as often.
    pub fn knobs(&self) -> Vec<Knob> {
        use Knob::*;
        let mut knobs = vec![Colour, Image, Extra, Kept, Unused, Version];
        match self.kind {
            Kind::ChartRelease => knobs.extend([Seal, Referenced, Version, ChartName, FromFolder, ReleaseName]),
            Kind::HelmRelease => {
                knobs.extend([Referenced, ChartName, ReleaseName, TargetNamespace, StorageNamespace, Cluster]);
                knobs.extend([DisableHooks, InPlaceUpdate]);
            }
            Kind::IstioRevisionTag => knobs = vec![Target],
            Kind::ZTunnel => knobs.extend([TargetNamespace; 3]),
            Kind::Istio | Kind::IstioRevision | Kind::IstioCNI => knobs.push(TargetNamespace),
        }
        if self.has_kubeconfig() {
            knobs.extend([SecretName, Cluster]);
        }
        knobs
    }

    /// Whether the API server refuses to have this knob turned.
    pub fn is_immutable(&self, knob: Knob) -> bool {
        let can_move = matches!(self.kind, Kind::HelmRelease | Kind::ZTunnel);
        matches!(knob, Knob::ReleaseName | Knob::TargetNamespace) && !can_move
    }
}
