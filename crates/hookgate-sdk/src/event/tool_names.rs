//! The names of Claude Code's tools, as matchers see them.

/// The built-in tools, with those of earlier versions and those behind a setting.
pub const NAMES: &str = "Agent Artifact AskUserQuestion Bash BashOutput CronCreate CronDelete CronList \
    Edit EnterPlanMode EnterWorktree ExitPlanMode ExitWorktree Glob Grep KillShell LS LSP \
    ListAgents ListMcpResourcesTool Monitor MultiEdit NotebookEdit NotebookRead PowerShell \
    PushNotification Read ReadMcpResourceTool RemoteTrigger ReportFindings ScheduleWakeup \
    SendMessage SendUserFile SendFeedback Projects ProposeGoal ProposeSkills RefreshMcpTools \
    ReadMcpResourceDirTool Skill SlashCommand StructuredOutput Task TaskCreate TaskGet TaskList TaskOutput \
    TaskStop TaskUpdate TodoWrite ToolSearch WebFetch WebSearch Workflow Write";

/// The tool whose rules hold for `tool` as well.
pub fn alias(tool: &str) -> Option<&'static str> {
    (tool == "Monitor").then_some("Bash")
}
