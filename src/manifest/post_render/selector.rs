//! Kubernetes' syntax for label selectors, such as `tier in (web, db),!canary`.

use std::collections::BTreeSet;

use kube::core::{Expression, Selector};

pub fn parse_selector(text: &str) -> Result<Selector, String> {
    if text.trim().is_empty() {
        return Ok(Selector::default());
    }
    let mut is_in_set = false;
    let terms = text.split(|c| {
        is_in_set = c == '(' || is_in_set && c != ')';
        c == ',' && !is_in_set
    });
    terms.map(|term| expression(term.trim()).ok_or_else(|| format!("{text:?} is not a label selector"))).collect()
}

fn expression(term: &str) -> Option<Expression> {
    let key = |text: &str| word(text).filter(|key| !key.is_empty());
    if let Some((head, set)) = term.strip_suffix(')').and_then(|term| term.split_once('(')) {
        let values = set.split(',').map(word).collect::<Option<BTreeSet<_>>>()?;
        return match head.trim_end().rsplit_once(char::is_whitespace)? {
            (name, "in") => Some(Expression::In(key(name)?, values)),
            (name, "notin") => Some(Expression::NotIn(key(name)?, values)),
            _ => None,
        };
    }
    if let Some((name, value)) = term.split_once("!=") {
        return Some(Expression::NotEqual(key(name)?, word(value)?));
    }
    match (term.split_once("==").or(term.split_once('=')), term.strip_prefix('!')) {
        (Some((name, value)), _) => Some(Expression::Equal(key(name)?, word(value)?)),
        (None, Some(name)) => Some(Expression::DoesNotExist(key(name)?)),
        (None, None) => Some(Expression::Exists(key(term)?)),
    }
}

fn word(text: &str) -> Option<String> {
    let text = text.trim();
    text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c)).then(|| text.into())
}
