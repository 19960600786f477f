"""The console on a million patterns, against the same actions on a thousand.

Each time is from an action in Chromium until all parts of the page have loaded.
"""

import tempfile
from collections import defaultdict
from statistics import median

from playwright.sync_api import Page

from benchmarks.runs import data_arguments
from benchmarks.service import call
from tests.browsers import chromium, new_page
from tests.processes import Server

_ROUNDS = 5
_SIZES = {"large": 10**6, "small": 10**3}
_ACTIONS = {
    "Open the patterns": "location.hash = `${miner}/patterns`",
    "Show more": "document.querySelector('.more button').click()",
    "Closed patterns only": "document.querySelectorAll('[type=radio]')[1].click()",
    "Open a pattern": "document.querySelector('a.pattern').click()",
    "Flow": "location.hash = `${miner}/flow`",
    "Rules": "location.hash = `${miner}/rules`",
}
_TIMER = """async (miner) => {
  const before = document.querySelector('.region > *');
  const start = performance.now();
  ACTION;
  const isLoading = () => document.querySelector('.skeleton, [aria-busy], .chart:empty');
  do await new Promise(requestAnimationFrame);
  while (before.isConnected || isLoading());
  const error = document.querySelector('[role=alert]');
  if (error) throw new Error(error.textContent);
  return performance.now() - start;
}"""


def time_actions(page: Page, miner: str) -> dict[str, list[float]]:
    page.goto("/")
    page.wait_for_selector(".tiles")
    milliseconds = defaultdict(list)
    for _ in range(_ROUNDS):
        for name, action in _ACTIONS.items():
            milliseconds[name].append(page.evaluate(_TIMER.replace("ACTION", action), miner))
    return milliseconds


def main() -> None:
    path = data_arguments(__doc__).parse_args().data / "bms2.spmf"
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(data_dir=folder, log_level="warning") as server,
        chromium() as browser,
    ):
        call(server.client, "POST", "/datasets", json={"name": "clicks"})
        call(server.client, "POST", "/datasets/clicks/imports", content=path.read_bytes())
        times = []
        for name, size in _SIZES.items():
            options = {"name": name, "top_k": size}
            call(server.client, "POST", "/datasets/clicks/miners", json=options)
            miner = f"/datasets/clicks/miners/{name}"
            total = call(server.client, "GET", f"{miner}/patterns?wait=600")["total"]
            print(f"{name}: {total:,} patterns")
            times.append(time_actions(new_page(browser, server.url), miner))
    print(f"{'':<22} {'large, first':>12} {'large':>9} {'small':>9}")
    for name in _ACTIONS:
        large, small = (median(each[name]) for each in times)
        first = times[0][name][0]
        print(f"{name:<22} {first:9.0f} ms {large:6.0f} ms {small:6.0f} ms {large / small:5.1f}x")


if __name__ == "__main__":
    main()
