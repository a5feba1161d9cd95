"""Top 10 by resource allocation with sparse_dot_topn, which keeps known links and so does less."""

import os
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn


def factors(graph: Path) -> tuple[pa.Array, sparse.csr_matrix, sparse.csr_matrix]:
    edges = pq.read_table(graph / "edges", columns=["src", "dst"])
    ends = (
        pa.chunked_array(edges["src"].chunks + edges["dst"].chunks)
        .dictionary_encode()
        .combine_chunks()
    )
    src, dst = np.split(ends.indices.to_numpy(), 2)
    links = sparse.csr_matrix((src != dst, (src, dst)), shape=(len(ends.dictionary),) * 2)
    links = (links + links.T).astype(np.float32)
    share = 1 / np.maximum(np.diff(links.indptr), 1).astype(np.float32)
    return ends.dictionary, links, (sparse.diags(share) @ links).tocsr()


def multiply(left: sparse.csr_matrix, right: sparse.csr_matrix) -> sparse.csr_matrix:
    return sp_matmul_topn(left, right, top_n=10, sort=True, n_threads=os.cpu_count())


if __name__ == "__main__":
    names, *matrices = factors(Path(sys.argv[1]))
    top = multiply(*matrices).tocoo()
    rows = pa.table({"src": names.take(top.row), "dst": names.take(top.col), "score": top.data})
    pq.write_table(rows, sys.argv[2])
