//! The Handlebars dialect, as `docs/reference/templates.md` describes it.

use super::Chart;

const VALUES: &str = "
text: <a & 'b'>
port: 8080
million: 1000000
half: 0.5
map: {b: 2, a: 1}
items: [{title: first}, {}]
template: '{{Release.Name}}!'
";

fn chart(source: &str) -> Chart {
    Chart::new(&[
        ("values.yaml", VALUES),
        ("files/defaults.yaml", "map: {a: 0, c: 3}\n"),
        ("templates/_labels.hbs", "app: {{@root.Release.Name}}\ntier: {{tier}}\n"),
        ("templates/_frame.hbs", "({{> @partial-block}})"),
        ("templates/_broken.hbs", "\n  {{fail \"no\"}}"),
        ("templates/NOTES.txt.hbs", "These are notes: {{Release.Name}}: and no YAML"),
        ("templates/t.yaml.hbs", source),
    ])
}

fn render(source: &str) -> String {
    let stream = chart(source).render().success();
    stream.strip_prefix("---\n# Source: c/templates/t.yaml\n").unwrap().trim_end().to_owned()
}

#[test]
fn expressions_have_the_built_in_objects_and_the_function_library() {
    let cases = [
        ("{{Values.text}} {{Values.nope.deeper}}|", "<a & 'b'> |"),
        ("{{Values.port}} {{Values.million}} {{Values.half}} {{eq Values.port 8080}}", "8080 1000000 0.5 true"),
        (
            "{{Release.Name}} {{Release.Revision}} {{Chart.Version}} {{Template.Name}}",
            "rel 1 1.0.0 c/templates/t.yaml.hbs",
        ),
        (
            "{{Capabilities.KubeVersion.GitVersion}} {{call \"Capabilities.APIVersions.Has\" \"apps/v1\"}}",
            "v1.31.2-gke.7 true",
        ),
        ("{{quote (trunc 2 (upper Release.Name))}} {{printf \"%d\" (add Values.port 1)}}", "\"RE\" 8081"),
        ("{{default \"d\" Values.nope}} {{or Values.nope 0 \"x\"}} {{and 1 (not 0)}} {{len Values.map}}", "d x true 2"),
        ("{{#each Values.map as |value key|}}{{key}}={{value}};{{/each}}", "a=1;b=2;"),
        ("{{#each Values.items}}[{{title}}]{{/each}}", "[first][]"),
        ("{{#if (dict)}}a{{else if (list 0)}}b{{/if}}", "b"),
        (
            "{{#with (mergeOverwrite (fromYaml (call \"Files.Get\" \"files/defaults.yaml\")) (pick Values \"map\")) as |v|}}{{toJson v.map}}{{/with}}",
            r#"{"a":1,"b":2,"c":3}"#,
        ),
        ("{{lookup Values.map \"a\"}} {{toJson (lookup \"v1\" \"Secret\" \"a\" \"b\")}}", "1 {}"),
        ("{{tpl Values.template this}} {{#> frame}}{{Release.Name}}{{/frame}}", "rel! (rel)"),
        ("{{date \"2006\" (toDate \"2006-01-02\" \"1999-06-15\")}} {{b64enc (b64dec \"/w==\")}}", "1999 /w=="),
        ("{{ne (randAlphaNum 20) (randAlphaNum 20)}} {{len (uuidv4)}}", "true 36"),
    ];
    let rendered = render(&cases.map(|(source, _)| format!("# {source} \n")).concat());
    let lines: Vec<_> = rendered.lines().map(|line| line[2..].trim_end()).collect();
    assert_eq!(lines, cases.map(|(_, expected)| expected));
}

#[test]
fn partials_and_yaml_take_the_indentation_of_their_place() {
    let source = "a:\n  {{> labels tier=\"web\"}}\nb:{{nindent 2 (toYaml Values.map)}}\nc:{{nindent 2 (include \"labels\" (dict \"tier\" 1))}}";
    assert_eq!(render(source), "a:\n  app: rel\n  tier: web\nb:\n  a: 1\n  b: 2\nc:\n  app: rel\n  tier: 1");
}

#[test]
fn errors_give_the_place_and_the_chain_of_partials() {
    for (source, expected) in [
        (
            "a: 1\n{{#if true}}{{> broken}}{{/if}}",
            "_broken.hbs:2:3: fail: no\n      {{fail \"no\"}}\n      ^\n  included from c/templates/t.yaml.hbs:2:13\n",
        ),
        ("\n{{#if false}}{{nope 1}}{{/if}}", "t.yaml.hbs:2:14: undefined function \"nope\""),
        ("{{#if true}}\n{{/each}}", "t.yaml.hbs:2:1: this doesn't close the open block \"if\""),
        ("{{!-- a }}", "t.yaml.hbs:1:1: unclosed comment"),
        ("{{> nope}}", "t.yaml.hbs:1:1: no such partial"),
    ] {
        let error = chart(source).render().failure();
        assert!(error.contains(expected), "{error}");
    }
}
