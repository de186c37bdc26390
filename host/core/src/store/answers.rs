//! What a Service answers in memory: what the objects of the kind `Answer` say.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use windlass_contract::error::{EffectResult, Reason};
use windlass_contract::json::items;
use windlass_contract::object::ObjectExt;
use windlass_contract::probe::{Probe, Response};

use crate::store::key::Key;
use crate::store::objects::Store;

pub const ANSWERS: &str = "answers.windlass.dev";

/// It is read strictly, since a misspelt `status` would pass for 200.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Given {
    #[serde(rename = "apiVersion")]
    _api_version: IgnoredAny,
    #[serde(rename = "kind")]
    _kind: IgnoredAny,
    #[serde(rename = "metadata")]
    _metadata: IgnoredAny,
    service: String,
    port: Option<Value>,
    path: Option<String>,
    status: Option<u16>,
    #[serde(default)]
    body: String,
}

impl Store {
    /// The awaited response, or `None` if the Service has no Answer at all. Nothing changes in memory, so any other
    /// response is an expired wait.
    pub(super) fn answer_to(&self, probe: &Probe) -> EffectResult<Option<Response>> {
        let given = self.answers_of(&Key::at(&probe.service()))?;
        if given.is_empty() {
            return Ok(None);
        }
        let spellings = self.spellings_of_port(probe)?;
        let without_query = probe.path.split('?').next().unwrap_or_default();
        let at = |path: &str| {
            let fitting = given.iter().filter(|answer| {
                let port = answer.port.as_ref().map(as_text);
                answer.path.as_deref().unwrap_or("/") == path
                    && port.is_none_or(|port| spellings.contains(&port))
            });
            fitting.min_by_key(|answer| answer.port.is_none())
        };
        let found = at(&probe.path).or_else(|| at(without_query));
        let response = Response {
            status: found.map_or(404, |answer| answer.status.unwrap_or(200)),
            body: found.map(|answer| answer.body.clone()).unwrap_or_default(),
        };
        match probe.check(&response) {
            Ok(()) => Ok(Some(response)),
            Err(why) if found.is_some() => Err(Reason::WaitExpired.because(why)),
            Err(why) => Err(Reason::WaitExpired.because(format_args!(
                "{why}, since none of its Answers is for this port and path"
            ))),
        }
    }

    /// A Service that stands, and has no Answer, is taken to answer as awaited, unless its Answer may be misspelt.
    pub(super) fn answer_or_assume(
        &self,
        probe: &Probe,
        assumed: &mut Vec<String>,
    ) -> EffectResult<Response> {
        if let Some(response) = self.answer_to(probe)? {
            return Ok(response);
        }
        let service = self.service_of(probe)?;
        self.spellings_of_port(probe)?;
        let is_a_service = |name: &Value| {
            self.of_resource("services")
                .any(|(key, _)| *name == *key.name)
        };
        let mut answers = self.of_resource(ANSWERS).map(|(_, answer)| answer);
        if let Some(stray) = answers.find(|answer| !is_a_service(&answer["service"])) {
            return Err(Reason::Invalid.because(format_args!(
                "it has no Answer, and {} is for {}, which is no Service",
                stray.title(),
                stray["service"]
            )));
        }
        assumed.push(format!("{} answers its probe as awaited", service.title()));
        Ok(probe.awaited())
    }

    /// An Answer with no namespace counts in all.
    fn answers_of(&self, service: &Key) -> EffectResult<Vec<Given>> {
        let mut answers = Vec::new();
        for (key, object) in self.of_resource(ANSWERS) {
            let answer = Given::deserialize(object).map_err(|error| {
                Reason::Invalid.because(format_args!("{}: {error}", object.title()))
            })?;
            let is_near = key.namespace.is_empty() || key.namespace == service.namespace;
            if is_near && answer.service == *service.name {
                answers.push(answer);
            }
        }
        Ok(answers)
    }

    fn service_of(&self, probe: &Probe) -> EffectResult<&Value> {
        self.object(&Key::at(&probe.service()))
            .ok_or_else(|| Reason::WaitExpired.because("there is no such Service"))
    }

    /// The port's number and name.
    fn spellings_of_port(&self, probe: &Probe) -> EffectResult<Vec<String>> {
        let asked = probe.port().map_or("", |port| port.port).to_owned();
        let ports = items(&self.service_of(probe)?["spec"]["ports"]).iter();
        ports
            .map(|port| vec![as_text(&port["port"]), as_text(&port["name"])])
            .find(|spellings| spellings.contains(&asked))
            .ok_or_else(|| Reason::WaitExpired.because("the Service has no such port"))
    }
}

fn as_text(port: &Value) -> String {
    match port {
        Value::Number(number) => number.to_string(),
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use windlass_contract::effect::Effect;

    use super::*;
    use crate::object;
    use crate::store::snapshot::Snapshot;

    /// The body or the error, and how many assumptions it took.
    fn probe(name: &str, path: &str, answers: &[Value]) -> (String, usize) {
        let ports = json!({"spec": {"ports": [{"name": "http", "port": 80}, {"name": "admin", "port": 81}]}});
        let service = object::merged(object::stub("v1", "Service", Some("shop"), "web"), &ports);
        let answers = answers.iter().zip(1..).map(|(answer, number)| {
            let stub = object::stub(
                "windlass.dev/v1",
                "Answer",
                Some("shop"),
                &format!("a{number}"),
            );
            object::merged(stub, answer)
        });
        let mut objects = Snapshot::from_objects(answers.chain([service])).unwrap();
        let of = json!({"resource": "services", "subresource": "proxy", "namespace": "shop", "name": name});
        let effect: Effect =
            serde_json::from_value(json!({"probe": {"of": of, "path": path}})).unwrap();
        let mut assumed = Vec::new();
        let told = match objects.perform_with_controllers(&effect, &mut assumed) {
            Ok(response) => json!(response)["body"].as_str().unwrap().to_owned(),
            Err(error) => error.message,
        };
        (told, assumed.len())
    }

    #[test]
    fn success_is_assumed_only_of_a_port_that_stands() {
        assert_eq!(probe("web:80", "/", &[]), (String::new(), 1));
        assert_eq!(
            probe("web:82", "/", &[]).0,
            "expired: the Service has no such port"
        );
        assert_eq!(
            probe("db:80", "/", &[]).0,
            "expired: there is no such Service"
        );
    }

    #[test]
    fn an_answer_for_no_service_never_passes() {
        let stray = [json!({"service": "wbe"})];
        assert_eq!(
            probe("wbe:80", "/", &stray).0,
            "expired: there is no such Service"
        );
        assert!(
            probe("web:80", "/", &stray)
                .0
                .contains(r#""wbe", which is no Service"#)
        );
    }

    #[test]
    fn the_answer_for_the_port_and_path_counts() {
        let answers = [
            json!({"service": "web", "path": "/healthz", "body": "ok"}),
            json!({"service": "web", "path": "/healthz", "port": 81, "status": 503}),
        ];
        assert_eq!(
            probe("web:http", "/healthz?full", &answers),
            ("ok".into(), 0)
        );
        assert_eq!(
            probe("web:admin", "/healthz", &answers).0,
            "expired: it answers 503"
        );
        assert!(probe("web:80", "/", &answers).0.contains("it answers 404"));
        let misspelt = [json!({"service": "web", "code": 503})];
        assert!(
            probe("web:80", "/", &misspelt)
                .0
                .contains("unknown field `code`")
        );
    }
}
