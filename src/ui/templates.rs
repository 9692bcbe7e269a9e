//! The templates. Handlebars escapes every value, and no template takes one unescaped.

use handlebars::{Handlebars, TemplateError, html_escape};

use crate::message::printable;

const ALL: [(&str, &str); 9] = [
    ("frame", include_str!("assets/frame.hbs")),
    ("badge", include_str!("assets/badge.hbs")),
    ("changes", include_str!("assets/changes.hbs")),
    ("plan", include_str!("assets/plan.hbs")),
    ("fleet", include_str!("assets/fleet.hbs")),
    ("plans", include_str!("assets/plans.hbs")),
    ("release", include_str!("assets/release.hbs")),
    ("rollback", include_str!("assets/rollback.hbs")),
    ("problem", include_str!("assets/problem.hbs")),
];

pub fn all() -> Result<Handlebars<'static>, TemplateError> {
    let mut templates = Handlebars::new();
    // Indenting a partial would also indent the lines of a log.
    templates.set_prevent_indent(true);
    // A control character could reorder what is read, so it is spelt out, as the commands do.
    templates.register_escape_fn(|text| html_escape(&Vec::from_iter(text.split('\n').map(printable)).join("\n")));
    ALL.iter().try_for_each(|(name, text)| templates.register_template_string(name, text.trim_end()))?;
    Ok(templates)
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_template_takes_a_value_unescaped() {
        assert!(super::all().is_ok());
        assert_eq!(super::ALL.iter().find(|(_, text)| text.contains("{{{") || text.contains("{{&")), None);
    }
}
