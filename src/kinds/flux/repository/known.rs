//! The objects that Kustomizations refer to, as far as they have been found.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::manifest::{ObjectKey, digest};
use crate::repository::Document;

pub struct Known {
    /// Of two objects with one key, the later one counts.
    objects: BTreeMap<ObjectKey, Document>,
    /// The namespace of objects that name none.
    namespace: String,
    /// A digest of the first answer to each question. A key without a name asks for all of its kind and namespace.
    answers: RefCell<BTreeMap<ObjectKey, String>>,
}

impl Known {
    pub fn new(namespace: &str) -> Self {
        Self { objects: BTreeMap::new(), namespace: namespace.into(), answers: RefCell::default() }
    }

    pub fn key_of(&self, document: &Document) -> ObjectKey {
        let key = document.key();
        if key.namespace.is_empty() { ObjectKey { namespace: self.namespace.clone(), ..key } } else { key }
    }

    pub fn add(&mut self, document: &Document) {
        self.objects.insert(self.key_of(document), document.clone());
    }

    pub fn get(&self, key: &ObjectKey) -> Option<&Document> {
        self.all(key).into_iter().next().filter(|_| !key.name.is_empty())
    }

    pub fn all(&self, question: &ObjectKey) -> Vec<&Document> {
        self.answers.borrow_mut().entry(question.clone()).or_insert_with(|| self.digest_of(question));
        self.find(question)
    }

    /// Whether a question would now have another answer than it has had. The answers are then forgotten.
    pub fn take_outdated(&mut self) -> bool {
        self.answers.take().iter().any(|(question, answer)| self.digest_of(question) != *answer)
    }

    fn find(&self, question: &ObjectKey) -> Vec<&Document> {
        let answers = |key: &ObjectKey| {
            key == question
                || question.name.is_empty()
                    && key.is(&question.group, &question.kind)
                    && key.namespace == question.namespace
        };
        self.objects.range(question..).take_while(|(key, _)| answers(key)).map(|(_, document)| document).collect()
    }

    fn digest_of(&self, question: &ObjectKey) -> String {
        let found = self.find(question);
        digest(&Vec::from_iter(found.iter().map(|it| ["spec", "data", "stringData"].map(|field| &it.object[field]))))
    }
}
