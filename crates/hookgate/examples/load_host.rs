//! The host that `bench/dispatch` drives: `load_host PATH_TO_LOAD_CLI`.
//!
//! It has one PreToolUse hook, sends one prompt, and prints how many assistant messages came.

use std::env;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hookgate::client::Message;
use hookgate::event::{PreToolUse, PreToolUseOutput};
use hookgate::{Client, Context, HookError, Hooks};
use tokio::runtime;
use tokio::time::{sleep, timeout};

static WAS_CANCELLED: AtomicBool = AtomicBool::new(false);

#[expect(clippy::panic, reason = "the rig asks for a hook that panics")]
async fn guard(call: PreToolUse, cx: Context) -> Result<PreToolUseOutput, HookError> {
    let path = call.tool_input().text("file_path").unwrap_or_default();
    let denied = match path {
        "/panic" => panic!("as the rig asked"),
        "/slow" => {
            let cancelled = timeout(Duration::from_secs(30), cx.cancelled()).await.is_ok();
            WAS_CANCELLED.fetch_or(cancelled, Ordering::Relaxed);
            false
        }
        "/was-cancelled" => WAS_CANCELLED.load(Ordering::Relaxed),
        _ => path.ends_with(".env"),
    };
    Ok(if denied { PreToolUseOutput::deny(path) } else { PreToolUseOutput::default() })
}

fn main() -> Result<(), HookError> {
    let mut runtime = match env::var_os("HOST_MULTI_THREAD") {
        Some(_) => runtime::Builder::new_multi_thread(),
        None => runtime::Builder::new_current_thread(),
    };
    runtime.enable_all().build()?.block_on(host())
}

async fn host() -> Result<(), HookError> {
    let claude = env::args_os().nth(1).ok_or("usage: load_host PATH_TO_LOAD_CLI")?;
    let mut client =
        Client::builder().claude(claude).hooks(Hooks::new().on("*", guard)).spawn().await?;
    let mut response = client.query("go");
    if let Ok(seconds) = env::var("HOST_READ_DELAY_S") {
        sleep(Duration::from_secs_f64(seconds.parse()?)).await;
    }
    let mut count = 0;
    while let Some(message) = response.next().await {
        count += usize::from(matches!(message?, Message::Assistant(_)));
    }
    client.close().await;
    println!("{count}");
    Ok(())
}
