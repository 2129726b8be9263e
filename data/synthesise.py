"""Write the synthetic examples again: `python data/synthesise.py`. The seeds are fixed."""

from pathlib import Path

import numpy as np
import pandas as pd


def network_alerts(rows: int = 20_000, log_odds: float = -10.0, seed: int = 1) -> pd.DataFrame:
    """Four weeks of alerts. Whether one is an intrusion follows a logistic model with intercept `log_odds`."""
    rng = np.random.default_rng(seed)
    seconds = np.sort(rng.integers(0, 28 * 86_400, rows))
    time = pd.Timestamp("2025-03-03") + pd.to_timedelta(seconds, unit="s")
    off_hours = (time.hour < 7) | (time.hour >= 20)
    protocol = rng.choice(["https", "dns", "smb", "ssh"], rows, p=[0.5, 0.2, 0.15, 0.15])
    failed_logins = rng.poisson(rng.gamma(1.5, 0.8, rows))
    megabytes_out = rng.lognormal(1, 1.1, rows).round(2) + 0.01
    ports_touched = 1 + rng.poisson(2.5, rows)
    reputation = (100 * rng.beta(5, 2, rows)).round().astype(int)
    risk = (
        log_odds
        + 0.9 * failed_logins
        + 1.5 * (np.log(megabytes_out) - 1)
        + 0.45 * (ports_touched - 3.5)
        - 0.08 * (reputation - 70)
        + pd.Series(protocol).map({"dns": 0.0, "https": -1.2, "smb": 1.0, "ssh": 1.5}).to_numpy()
        + 1.0 * (off_hours - 0.5)
    )
    return pd.DataFrame(
        {
            "time": time,
            "protocol": protocol,
            "off_hours": np.where(off_hours, "yes", "no"),
            "failed_logins": failed_logins,
            "megabytes_out": megabytes_out.round(2),
            "ports_touched": ports_touched,
            "reputation": reputation,
            "amount": rng.lognormal(7.5, 1, rows).round().astype(int),
            "intrusion": np.where(rng.logistic(size=rows) < risk, "yes", "no"),
        }
    )


def motor_policies(rows: int = 8000, seed: int = 2) -> pd.DataFrame:
    """Claim counts are negative binomial with theta 1, and each claim's cost is Gamma with shape 2."""
    rng = np.random.default_rng(seed)
    driver_age = (18 + 62 * rng.beta(2, 2.8, rows)).astype(int)
    vehicle_power = rng.lognormal(4.5, 0.3, rows).round().astype(int)
    area = rng.choice(["city", "rural", "town"], rows, p=[0.35, 0.25, 0.4])
    no_claims_years = np.minimum(rng.integers(0, 10, rows), driver_age - 18)
    exposure = np.minimum(1, rng.uniform(0.1, 1.6, rows)).round(2)
    frequency = 0.55 * np.exp(
        -0.015 * (driver_age - 45)
        + 0.006 * (vehicle_power - 90)
        - 0.08 * no_claims_years
        + np.select([area == "rural", area == "town"], [-0.5, -0.25])
    )
    claims = rng.poisson(exposure * frequency * rng.gamma(1, 1, rows))
    severity = 1800 * np.exp(0.005 * (vehicle_power - 90) + 0.2 * (area == "rural"))
    total_cost = rng.gamma(2 * claims, severity / 2).round().astype(int)
    return pd.DataFrame(
        {
            "policy_id": [f"P{number:05}" for number in range(1, rows + 1)],
            "driver_age": driver_age,
            "vehicle_power": vehicle_power,
            "area": area,
            "no_claims_years": no_claims_years,
            "exposure": exposure,
            "claims": claims,
            "total_cost": total_cost,
            "average_cost": (total_cost / np.where(claims > 0, claims, np.nan)).round(2),
        }
    )


def collinear(seed: int = 3) -> pd.DataFrame:
    i = np.arange(100)
    return pd.DataFrame(
        {"x1": 2 * i, "x2": i, "y": (i + 25 + np.random.default_rng(seed).uniform(0, 10, 100)).round(3)}
    )


if __name__ == "__main__":
    for make in (network_alerts, motor_policies, collinear):
        make().to_csv(Path(__file__).with_name(f"{make.__name__}.csv"), index=False)
