"""Serves a model's features by key, from a pandas DataFrame."""

import numpy as np
import pandas as pd

import hayfork

USERS = 100_000

random = np.random.default_rng(0)
features = pd.DataFrame(
    {
        "user_id": random.permutation(USERS) * 7,
        "country": random.choice(["de", "jp", "br"], USERS),
        "clicks": random.poisson(20, USERS),
        "score": random.random(USERS),
    }
)

with hayfork.connect() as db:
    users = db.register("users", features, primary_key="user_id")

    # One user, as a tuple.
    print(db.sql("SELECT country, clicks FROM users WHERE user_id = ?", [700]).fetchone())

    # A batch. Row i answers key i, with NULLs for the unknown user 5.
    batch = users.lookup(np.array([21, 5, 700]), columns=["user_id", "score"], absent="null")
    print(batch.to_pylist())

    # The next lookup sees a write.
    db.sql("UPSERT INTO users (user_id, score) VALUES (?, ?)", [5, 0.5])
    print(users.lookup([5], columns=["user_id", "score"]).to_pylist())
