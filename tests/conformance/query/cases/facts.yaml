# /facts, /fact-names, /fact-paths, /fact-contents and /factsets.

by-name:
  get: facts/mixed

by-name-and-value:
  get: facts/role/web

value-in-path-is-never-a-number:
  get: facts/processorcount/4

value-in-path-of-mixed-types:
  get: facts/mixed/1

name-with-a-dot:
  get: facts/site.name

resubmitted-drops-a-fact:
  get: facts
  query: ["extract", "certname", ["=", "name", "owner"]]

value-number:
  get: facts
  query: ["and", ["=", "name", "mixed"], ["=", "value", 1]]

value-string:
  get: facts
  query: ["and", ["=", "name", "mixed"], ["=", "value", "1"]]

value-greater-skips-other-types:
  get: facts
  query: ["and", ["=", "name", "mixed"], [">", "value", 1]]

value-large-integer:
  get: facts
  query: ["=", "value", 9007199254740993]

value-large-integer-off-by-one:
  get: facts
  query: ["=", "value", 9007199254740992]

value-regex-sees-json-text:
  get: facts
  query: ["and", ["=", "name", "mixed"], ["~", "value", "1"]]

value-in-array:
  get: facts
  query: ["and", ["=", "name", "processorcount"], ["in", "value", ["array", [1, 16]]]]

names:
  get: fact-names

names-paged:
  get: fact-names
  params: {"order_by": [{"field": "name", "order": "desc"}], "limit": 3}

paths:
  get: fact-paths

paths-by-type:
  get: fact-paths
  query: ["=", "type", "float"]

paths-by-depth:
  get: fact-paths
  query: [">", "depth", 3]

paths-regex-array:
  get: fact-paths
  query: ["~>", "path", ["os", "release", ".*"]]

contents-of-a-node:
  get: fact-contents
  query: ["=", "certname", "db1.example.test"]

contents-of-mixed-types:
  get: fact-contents
  query: ["=", "name", "mixed"]

contents-path:
  get: fact-contents
  query: ["=", "path", ["os", "release", "major"]]

contents-path-with-index:
  get: fact-contents
  query: ["=", "path", ["ports", 0]]

contents-path-with-digit-key:
  get: fact-contents
  query: ["=", "path", ["slots", "0"]]

contents-regex-array:
  get: fact-contents
  query: ["~>", "path", ["disks", ".*", "name"]]

contents-regex-array-matches-length:
  get: fact-contents
  query: ["and", ["=", "certname", "web1.example.test"], ["~>", "path", ["os", ".*"]]]

contents-regex-array-with-index:
  get: fact-contents
  query: ["~>", "path", ["disks", 1, ".*"]]

factsets-query:
  get: factsets
  query: ["=", "certname", "new1.example.test"]

factsets-summary:
  get: factsets
  query: ["extract", ["certname", "environment", "producer", "producer_timestamp", "timestamp", "hash"]]

factset:
  get: factsets/web3.example.test

factset-unknown:
  get: factsets/solo1.example.test

factset-facts:
  get: factsets/back1.example.test/facts

# The name in ["fact", NAME] is a dotted path.

fact-path-equals:
  get: nodes
  query: ["extract", "certname", ["=", ["fact", "os.release.major"], "12"]]

fact-path-matches:
  get: nodes
  query: ["extract", "certname", ["and", ["=", ["node", "active"], true], ["~", ["fact", "networking.ip"], "\\.2\\.[12]$"]]]

fact-path-greater:
  get: nodes
  query: ["extract", "certname", [">", ["fact", "networking.interfaces.eth0.mtu"], 1500]]

fact-path-negated:
  get: nodes
  query: ["extract", "certname", ["not", ["=", ["fact", "os.family"], "Debian"]]]

fact-path-quoted:
  get: nodes
  query: ["extract", "certname", ["=", ["fact", "sysctl.\"vm.swappiness\""], 10]]
