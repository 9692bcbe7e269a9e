//! The two ways in which Helm writes YAML.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// `toYaml`: values pass through JSON, long lines are folded, and a list is level with its key.
    Compact,
    /// `toYamlPretty`: no JSON, no folding, and a list is indented.
    Pretty,
}
