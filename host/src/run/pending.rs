//! Asking which migrations are pending.

use windlass_contract::manifest::Task;
use windlass_core::error::Error;
use windlass_core::record::format::Work;

use crate::call::builder::Call;
use crate::run::cluster::Cluster;
use crate::run::migrate;

impl Call {
    /// The migrations that [`run`](Self::run) would run now, in order. It reads the ledger, and writes nothing.
    ///
    /// # Errors
    ///
    /// [`Error::Task`], if the ledger cannot be read or is another's. [`Error::Usage`], if the call is no
    /// [`migrate`](Self::migrate), or a run would refuse its range.
    pub async fn pending(&self, cluster: Cluster) -> Result<Vec<Task>, Error> {
        let call = Self {
            dry_run: true,
            record: None,
            listener: None,
            ..self.clone()
        };
        let plan = call.plan()?;
        let Work::MigrateTo(target) = plan.work else {
            return Err(Error::Usage("only migrations can be pending".into()));
        };
        let session = call.session(&plan, cluster.stage()?).into();
        Ok(migrate::pending(&plan, &session, call.first_migration..target).await??)
    }
}
