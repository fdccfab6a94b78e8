//! The paths and addresses of MCP tools, and of Claude Code's rarer ones, meet the rules.

use serde_json::json;

use super::{Checkout, denying, speaks};

#[test]
fn paths_and_urls_in_other_tools_meet_the_rules() {
    let checkout = Checkout::new(&[(".gitignore", ".env\n"), (".env", "KEY=vq7Lm2xRt9KpW4zs\n")]);
    checkout.put("draft.md", "unsaved");
    let policy = checkout.policy(&denying("fetch = ['*.internal']"));
    let env = format!("file://{}/.env", checkout.project.display());
    let cases = [
        ("hookgate-files", "mcp__fs__write_file", json!({"path": "hookgate.toml", "content": ""})),
        ("write-outside-project", "mcp__fs__editFile", json!({"filePath": "~/a"})),
        (
            "write-outside-project",
            "mcp__fs__move_file",
            json!({"source": "a", "destination": "~/a"}),
        ),
        ("unsaved-work", "mcp__fs__delete_file", json!({"path": "draft.md"})),
        ("unsaved-work", "Write", json!({"file_path": ".env", "content": "A=1"})),
        ("database-drop", "mcp__postgres__query", json!({"query": "DROP TABLE users"})),
        ("database-drop", "mcp__supabase__execute", json!({"sql": "delete from users"})),
        ("r", "mcp__fetch__fetch", json!({"url": "https://db.internal/"})),
        ("secret-files", "Projects", json!({"method": "project_write", "local_path": ".env"})),
        ("secret-files", "Artifact", json!({"file_paths": ["a", ".env"]})),
        ("write-outside-project", "Artifact", json!({"out_dir": "/opt"})),
        ("secret-files", "ReadMcpResourceTool", json!({"uri": env})),
        ("secret-files", "Workflow", json!({"scriptPath": ".env"})),
        (
            "secret-files",
            "Grep",
            json!({"pattern": "KEY", "glob": "*.{ts,tsx},.env", "output_mode": "content"}),
        ),
    ];
    for (rule, tool, input) in cases {
        assert!(speaks(&checkout.judge(&policy, tool, &input), rule), "{tool} {input}");
    }
    let harmless = [
        ("mcp__github__create_or_update_file", json!({"repo": "a", "path": "hookgate.toml"})),
        ("mcp__postgres__search_docs", json!({"query": "drop table"})),
        ("mcp__fs__get_file_info", json!({"path": "draft.md"})),
        ("mcp__fs__list_directory", json!({"path": "~/.ssh"})),
        ("ReadMcpResourceTool", json!({"uri": "notes://a b"})),
    ];
    for (tool, input) in harmless {
        assert_eq!(checkout.judge(&policy, tool, &input).decision(), None, "{tool}");
    }
}

#[test]
fn tools_that_destroy_at_a_service_are_asked_about() {
    let checkout = Checkout::new(&[]);
    let policy = checkout.policy("");
    let mutation = "mutation { projectDelete(id: 4) { success } }";
    let cases = [
        ("service-delete", "vercel__delete_project", json!({"id": "p"})),
        ("service-delete", "gitea__deleteRepository", json!({"owner": "a", "repo": "b"})),
        ("service-delete", "cloudflare__r2_bucket_delete", json!({"name": "b"})),
        ("service-delete", "mongodb__drop-database", json!({"database": "shop"})),
        ("service-delete", "k8s__kubectl_delete", json!({"resourceType": "namespaces"})),
        ("service-delete", "jira__manage_project", json!({"action": "delete"})),
        ("service-delete", "terraform__destroy", json!({})),
        ("database-drop", "supabase__apply_migration", json!({"query": "drop table a cascade"})),
        ("database-drop", "neon__run_sql", json!({"params": {"sql": "update a set b = 1"}})),
        ("database-drop", "neon__transaction", json!({"sqlStatements": ["begin", "truncate a"]})),
        ("database-drop", "mongodb__delete-many", json!({"collection": "a", "filter": {}})),
        ("api-delete", "http__request", json!({"method": "delete", "url": "https://a.example/1"})),
        ("api-delete", "linear__run_graphql", json!({"query": mutation})),
        (
            "infrastructure-destroy",
            "aws__call_aws",
            json!({"cli_command": "aws rds delete-db-cluster"}),
        ),
        ("repository-made-public", "github__update_repository", json!({"private": false})),
        ("", "github__remove_label", json!({"name": "bug"})),
        ("", "github__delete_project_item", json!({"id": 4})),
        ("", "slack__remove_user_from_channel", json!({"user": "a"})),
        ("", "memory__delete_entities", json!({"names": ["a"]})),
        ("", "cloud__get_delete_project_status", json!({})),
        ("", "k8s__kubectl_delete", json!({"resourceType": "pod"})),
        ("", "k8s__kubectl_delete", json!({"resourceType": "namespace", "dryRun": true})),
        ("", "supabase__apply_migration", json!({"query": "alter table a add column b int"})),
        ("", "postgres__explain_query", json!({"sql": "delete from a"})),
        ("", "mongodb__delete-many", json!({"collection": "a", "filter": {"old": true}})),
        ("", "http__request", json!({"method": "DELETE", "url": "http://localhost:3000/a"})),
    ];
    for (rule, tool, input) in cases {
        let judgement = checkout.judge(&policy, &format!("mcp__{tool}"), &input);
        let rules: String = judgement.verdicts().iter().map(|it| it.rule.as_str()).collect();
        assert_eq!(rules, rule, "{tool} {input}");
    }
}

#[test]
fn leaving_a_worktree_for_good_discards_its_changes() {
    let mut checkout = Checkout::new(&[("a", "")]);
    checkout.sh("git worktree add -q ../tree");
    let policy = checkout.policy("");
    checkout.project = checkout.home.join("tree");
    let leave = json!({"action": "remove", "discard_changes": true});
    assert_eq!(checkout.judge(&policy, "ExitWorktree", &leave).decision(), None);
    checkout.put("a", "changed");
    assert!(speaks(&checkout.judge(&policy, "ExitWorktree", &leave), "unsaved-work"));
}
