//! Requests that steer a running session.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::Error;
use super::connection::Command;
use super::inbox::Status;
use crate::Object;
use crate::event::PermissionMode;

/// How long Claude Code may take over a request of ours, `initialize` included.
const MAX_REPLY_WAIT: Duration = Duration::from_secs(120);

/// Steers a session from any task, also while its response is being read. Cloning is cheap.
///
/// Each method fails as [`request`](Self::request) does.
#[derive(Clone, Debug)]
pub struct Control {
    pub(super) commands: mpsc::UnboundedSender<Command>,
    pub(super) status: Arc<Status>,
}

impl Control {
    /// Stops the turn. Running hooks are cancelled, and the response still ends with a result.
    pub async fn interrupt(&self) -> Result<(), Error> {
        self.request("interrupt", &Object::default()).await.map(drop)
    }

    /// Uses another model from the next request on.
    pub async fn set_model(&self, model: &str) -> Result<(), Error> {
        self.request("set_model", &Object::default().with("model", model)).await.map(drop)
    }

    /// Changes how calls that no rule decides are treated.
    pub async fn set_permission_mode(&self, mode: PermissionMode) -> Result<(), Error> {
        self.request("set_permission_mode", &Object::default().with("mode", mode.as_str()))
            .await
            .map(drop)
    }

    /// Sends any control request, such as `mcp_status`, and gives the body of its reply.
    ///
    /// # Errors
    ///
    /// If Claude Code refuses it or does not answer in two minutes, or the session is over.
    pub async fn request(&self, request: &'static str, fields: &Object) -> Result<Object, Error> {
        let fields = fields.with("subtype", request);
        let (reply, replied) = oneshot::channel();
        self.commands.send(Command::Request(fields, reply)).map_err(|_| self.status.failure())?;
        match timeout(MAX_REPLY_WAIT, replied).await {
            Ok(Ok(result)) => result.map_err(|reason| Error::Refused { request, reason }),
            Ok(Err(_)) => Err(self.status.failure()),
            Err(_) => Err(Error::Unanswered { request, waited: MAX_REPLY_WAIT }),
        }
    }
}
