"""Small generated inputs under the names that the manual uses, and a call of every command."""

import gzip

import numpy as np

from sparklink.api.demo import growing_network

COMMANDS = {
    line.split()[0]: line.split()
    for line in """
demo
ingest edges.csv
remove edges.graph --pairs few_links.csv
stats edges.csv --json
recommend edges.csv
score edges.csv --pairs pairs.csv --score katz --score jaccard
evaluate edges.csv --score adamic_adar --classifier boosted
train edges.csv
layers event_multiplex.edges
match event_multiplex.edges --template template.csv
dblp-study dblp.xml --folds 2 --pairs 200
multiplex-study event_multiplex.edges --repeats 2
locate edges.csv --seeds homes.csv
location-study edges.csv --locations homes.csv --repeats 2
forecast edges.csv --window 1y
rules edges.csv --window 1y
interaction-study edges.csv --test-windows 1 --classifier naive_bayes
""".strip().splitlines()
} | {
    "join": ["recommend", "edges.csv", "--score", "jaccard", "--plan", "join"],
    "pregel": ["locate", "edges.csv", "--seeds", "homes.csv", "--plan", "join", "--rounds", "2"],
}


def dblp_dump(last_year):
    rng, records = np.random.default_rng(0), []
    for year in range(2005, 2014):
        for number in range(120):
            team = set(rng.integers(0, 25 * (year - 2001), 3))
            authors = "".join(f"<author>A{author}</author>" for author in team)
            fields = f"{authors}<year>{year}</year><journal>V{rng.integers(year - 2003)}</journal>"
            records += [f'<article key="{year}/{number}">{fields}</article>'] * (year <= last_year)
    return "\n".join(records)


def write_samples(folder):
    rng = np.random.default_rng(0)
    links = growing_network(0, members=240, groups=6, links_a_year=200)
    pairs = [line.split(",")[:2] for line in links.splitlines()[1:]]
    layered = [f"{rng.integers(1, 4)} {a[7:]} {b[7:]} {rng.integers(1, 5)}" for a, b in pairs]
    homes = [f"member-{n},{n % 6 * 9 + rng.random()},{rng.random()}" for n in range(240) if n % 5]
    files = {
        "edges.csv": links,
        "pairs.csv": "src,dst\nmember-1,member-2\nmember-3,member-9\n",
        "few_links.csv": "\n".join(links.splitlines()[:20]),
        "homes.csv": "\n".join(["id,lat,lon", *homes]),
        "dblp.xml": dblp_dump(2013),
        "event_multiplex.edges": "\n".join(layered),
        "event_layers.txt": "layerID layerLabel\n1 RT\n2 MT\n3 RE\n",
        "template.csv": "src,dst,layer\na,b,RT\nb,c,MT\na,c,RE\n",
    }
    moments = np.sort(rng.integers(0, 240 * 86_400, 3000))
    mail = [f"{' '.join(pairs[rng.integers(400)])} {moment}" for moment in moments]
    (folder / "email-Eu-core-temporal.txt.gz").write_bytes(gzip.compress("\n".join(mail).encode()))
    files["messages.csv"] = "\n".join(["src dst time", *mail]).replace(" ", ",")
    (folder / "lake/events").mkdir(parents=True)
    for name, text in (files | {"lake/events/first.csv": links}).items():
        (folder / name).write_text(text)
