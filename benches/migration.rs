//! Migration 47 at scale.

use std::path::Path;
use std::time::Duration;

use futures::{StreamExt, stream};
use lab::{Fate, Lab, Proxy, RUNTIME};
use serde_json::json;

use crate::measure::{Cost, Row, measure, medians, windlass};
use crate::records::keeping_in;

const LEDGER: &str = "/api/v1/namespaces/cozy-system/configmaps/cozystack-version";
const CLUSTERS: &str = "/apis/apps.cozystack.io/v1alpha1/namespaces/cozy-system/kuberneteses";
/// The loop takes minutes, and the same time for each cluster, so it is timed on these and scaled.
const LOOPED: usize = 200;
const MIGRATE: &str = "migrate platform";

/// So many tenant clusters. It only ever grows, so the parts run from the smallest to the largest.
pub struct Fleet<'a> {
    lab: &'a Lab,
    size: usize,
}

pub fn thousand(lab: &Lab) -> Vec<Row> {
    let fleet = Fleet::grown(lab, 1000);
    let direct = lab.kubeconfig();
    let (ours, mut rows) = fleet.compare(MIGRATE, "1,000 clusters", 5, &direct);
    let [replay] = medians(
        5,
        [&|| {
            windlass(
                &format!("migrate platform --to 48 --replay {}", fleet.recording()),
                &direct,
            )
        }],
    );
    rows.push([
        "replay of that recording".into(),
        format!(
            "{replay}, {:.2} of the live run",
            replay.seconds / ours.seconds
        ),
        "at most 0.1".into(),
    ]);

    let looped = fleet.fresh(LOOPED, || {
        measure(
            "sh",
            &format!(
                "benches/loop.sh {} {LOOPED}",
                cozystack_node_group::built_in()
            ),
            &direct,
        )
    });
    let scaled = looped.seconds * (fleet.size / LOOPED) as f64;
    let figure = format!(
        "{scaled:.0} s ({looped} for {LOOPED}); windlass is {:.0} times as fast",
        scaled / ours.seconds
    );
    rows.push([
        "the same by kubectl and jq".into(),
        figure,
        "over 100 times".into(),
    ]);

    let slow = Proxy::start(lab, |_| Fate::Delay(Duration::from_millis(20)));
    let what = "1,000 clusters, 20 ms added to each request";
    let (_, mut slow_rows) = fleet.compare(MIGRATE, what, 5, &slow.kubeconfig);
    rows.push(slow_rows.remove(0));
    rows
}

pub fn ten_thousand(lab: &Lab) -> Vec<Row> {
    Fleet::grown(lab, 10_000)
        .compare(MIGRATE, "10,000 clusters", 3, &lab.kubeconfig())
        .1
}

pub fn thousand_kept(lab: &Lab) -> Vec<Row> {
    Fleet::grown(lab, 1000).compare_kept("1,000 clusters", 5)
}

pub fn ten_thousand_kept(lab: &Lab) -> Vec<Row> {
    Fleet::grown(lab, 10_000).compare_kept("10,000 clusters", 3)
}

impl<'a> Fleet<'a> {
    pub fn grown(lab: &'a Lab, size: usize) -> Self {
        lab.namespace("cozy-system");
        lab.call(
            "POST",
            "/api/v1/namespaces/cozy-system/configmaps",
            &json!({"metadata": {"name": "cozystack-version"}}),
        );
        let file =
            std::fs::read_to_string(xtask::root().join("examples/cluster/tenants.yaml")).unwrap();
        let example =
            windlass::from_yaml(&file, "the example").unwrap().remove(0)["items"][0].take();
        let fleet = Self { lab, size };
        let cluster = |number| {
            let mut cluster = example.clone();
            cluster["metadata"] =
                json!({"name": format!("c{number:05}"), "namespace": "cozy-system"});
            cluster
        };
        lab.create_many(
            &(fleet.count(|_| true)..size)
                .map(cluster)
                .collect::<Vec<_>>(),
        );
        fleet
    }

    /// Times a `migrate` command that records to a file, beside the floor.
    pub fn compare(
        &self,
        command: &str,
        what: &str,
        rounds: usize,
        kubeconfig: &Path,
    ) -> (Cost, Vec<Row>) {
        let migrate = format!("{command} --to 48 --record {}", self.recording());
        self.beside_the_floor(
            &migrate,
            &format!("{what}, recording on"),
            rounds,
            kubeconfig,
        )
    }

    /// Times a run that is kept in the cluster, as a Job's is.
    fn compare_kept(&self, what: &str, rounds: usize) -> Vec<Row> {
        let migrate = format!("{MIGRATE} --to 48 {}", keeping_in(self.lab, "cozy-system"));
        let what = format!("{what}, with its record kept");
        let (_, rows) = self.beside_the_floor(&migrate, &what, rounds, &self.lab.kubeconfig());
        assert!(
            self.lab
                .is_there("/api/v1/namespaces/cozy-system/secrets/record")
        );
        rows
    }

    fn beside_the_floor(
        &self,
        migrate: &str,
        what: &str,
        rounds: usize,
        kubeconfig: &Path,
    ) -> (Cost, Vec<Row>) {
        let bare = format!("floor {}", cozystack_node_group::built_in());
        let ours = || self.fresh(self.size, || windlass(migrate, kubeconfig));
        let floor = || {
            self.fresh(self.size, || {
                measure(std::env::current_exe().unwrap(), &bare, kubeconfig)
            })
        };
        let [ours, floor] = medians(rounds, [&ours, &floor]);
        let time = format!(
            "{ours}, {:.2} times the floor of {floor}",
            ours.seconds / floor.seconds
        );
        let usage = format!(
            "{:.0} MiB; {:.2} s of CPU, where the floor takes {:.2} s",
            ours.peak_mib, ours.cpu_seconds, floor.cpu_seconds
        );
        let rows = vec![
            [
                format!("migration 47, {what}"),
                time,
                "at most 1.25 times".into(),
            ],
            ["its peak memory".into(), usage, "at most 64 MiB".into()],
        ];
        (ours, rows)
    }

    /// Undoes the migration, measures a side, and checks that it has pinned so many clusters.
    fn fresh(&self, pinned: usize, side: impl Fn() -> Cost) -> Cost {
        self.lab.patch(LEDGER, &json!({"data": {"version": "47"}}));
        let unpin = json!({"spec": {"nodeGroups": {"md0": null}}});
        RUNTIME.block_on(
            stream::iter(0..self.size).for_each_concurrent(16, async |number| {
                let path = format!("{CLUSTERS}/c{number:05}");
                let (status, _) = self.lab.send("PATCH", &path, &unpin).await;
                assert_eq!(status, 200);
            }),
        );
        let cost = side();
        assert_eq!(
            self.count(|cluster| cluster["spec"]["nodeGroups"]["md0"].is_object()),
            pinned
        );
        cost
    }

    fn count(&self, counts: fn(&&serde_json::Value) -> bool) -> usize {
        self.lab.get(CLUSTERS)["items"]
            .as_array()
            .unwrap()
            .iter()
            .filter(counts)
            .count()
    }

    fn recording(&self) -> String {
        self.lab
            .folder()
            .join("migration.jsonl")
            .display()
            .to_string()
    }
}
