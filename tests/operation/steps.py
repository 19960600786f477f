"""What the tests of operation do as users."""

from prometheus_client.parser import text_string_to_metric_families

from tests.processes import eventually

AB = {"a": 2, "b": 2, "ab": 2}
"""The supports that two sequences `ab` give."""


def create(client, dataset):
    """A dataset with a miner named `m`."""
    client.post("/v1/datasets", json={"name": dataset}).raise_for_status()
    miner = {"name": "m", "min_count": 2}
    client.post(f"/v1/datasets/{dataset}/miners", json=miner).raise_for_status()


def append(client, dataset, **events_by_id):
    """Post a batch, such as `s1="ab"` with an event for each letter, and give its version."""
    records = [{"id": name, "events": list(events)} for name, events in events_by_id.items()]
    answer = client.post(f"/v1/datasets/{dataset}/batches", json={"sequences": records})
    return answer.raise_for_status().json()["version"]


def read(client, dataset, version):
    """The first final answer for that version: its patterns, or why there will be none."""

    def attempt():
        path = f"/v1/datasets/{dataset}/miners/m/patterns"
        response = client.get(path, params={"min_version": version})
        return response.status_code not in (202, 503) and response

    return eventually(attempt)


def supports(client, dataset, version):
    page = read(client, dataset, version).raise_for_status().json()
    return {"".join(e[0] for e in item["pattern"]): item["support"] for item in page["items"]}


def metric(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics").raise_for_status().text)
    return sum(
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == f"everspan_{name}" and labels.items() <= sample.labels.items()
    )
