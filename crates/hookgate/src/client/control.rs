//! Requests that steer a running session.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::Error;
use super::connection::Order;
use super::inbox::Status;
use crate::Object;
use crate::event::PermissionMode;

/// How long Claude Code may take over a request of ours, `initialize` included.
const MAX_REPLY_WAIT: Duration = Duration::from_secs(120);

/// Steers a session from any task, also while its response is being read. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Control {
    pub(super) orders: mpsc::UnboundedSender<Order>,
    pub(super) status: Arc<Status>,
}

impl Control {
    /// Stops the turn. Running hooks are cancelled, and the response still ends with a result.
    pub async fn interrupt(&self) -> Result<(), Error> {
        self.request("interrupt", json!({})).await.map(drop)
    }

    /// Uses another model from the next request on.
    pub async fn set_model(&self, model: &str) -> Result<(), Error> {
        self.request("set_model", json!({"model": model})).await.map(drop)
    }

    /// Changes how calls that no rule decides are treated.
    pub async fn set_permission_mode(&self, mode: PermissionMode) -> Result<(), Error> {
        self.request("set_permission_mode", json!({"mode": mode.as_str()})).await.map(drop)
    }

    pub(super) async fn request(
        &self,
        request: &'static str,
        mut fields: Value,
    ) -> Result<Object, Error> {
        fields["subtype"] = request.into();
        let (reply, replied) = oneshot::channel();
        self.orders.send(Order::Request(fields, reply)).map_err(|_| self.status.failure())?;
        match timeout(MAX_REPLY_WAIT, replied).await {
            Ok(Ok(result)) => result.map_err(|reason| Error::Refused { request, reason }),
            Ok(Err(_)) => Err(self.status.failure()),
            Err(_) => Err(Error::Unanswered { request, waited: MAX_REPLY_WAIT }),
        }
    }
}
