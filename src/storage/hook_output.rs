//! What is kept of a failed hook's container, as its Pod may not last.

use serde::{Deserialize, Serialize};

/// A longer line is cut, so that the lines fit beside a large record.
const LONGEST_LINE: usize = 400;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HookOutput {
    /// The Job or the Pod.
    pub hook: String,
    pub container: Option<String>,
    /// None if the container hasn't ended.
    pub exit_code: Option<i64>,
    /// The end of the container's log.
    pub lines: Vec<String>,
    /// Why the lines are unknown, if they are.
    pub problem: Option<String>,
}

impl HookOutput {
    pub fn unknown(hook: impl ToString, problem: impl ToString) -> Self {
        Self { hook: hook.to_string(), problem: Some(problem.to_string()), ..Self::default() }
    }

    /// How the container has ended, in words.
    pub fn ending(&self) -> Option<String> {
        Some(format!("the container {} failed with exit code {}", self.container.as_ref()?, self.exit_code?))
    }

    /// The output as it may be stored. A line is cut only after `scrub`, which wouldn't recognise half a secret.
    pub fn scrubbed(self, scrub: impl Fn(&str) -> String) -> Self {
        let shorten = |text: &String| {
            let clean = scrub(text);
            let end = clean.floor_char_boundary(LONGEST_LINE);
            if end < clean.len() { format!("{}…", &clean[..end]) } else { clean }
        };
        Self { lines: self.lines.iter().map(shorten).collect(), problem: self.problem.as_ref().map(shorten), ..self }
    }
}
