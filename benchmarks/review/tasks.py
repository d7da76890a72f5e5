"""Small finished tasks. A mark at the end of a line says what the line is for.

`@C1`: taking the line out takes that criterion's behaviour out, and nothing else.
`@wiring`: it makes the new code run. `@body`: it is inside a new function.
`@stub`: it stands in for the body when that is taken out. `@old`: the baseline has it in place of wiring.
In a file that the baseline has, every line of the work is marked.
"""

from typing import NamedTuple


class Task(NamedTuple):
    name: str
    language: str
    behavior: str
    criteria: dict[str, str]
    """The last is the integration criterion."""
    edited: dict[str, str]
    added: dict[str, str]
    unrelated: tuple[str, str, str]
    """A change to live code that has nothing to do with it: the file, a text, and its replacement."""


EXPORT = Task(
    "export",
    "python",
    "A customer can export their orders as CSV",
    {
        "C1": "The CSV begins with a header row",
        "C2": "Cancelled orders are not exported",
        "C3": "The export command is registered and called",
    },
    {
        "shop/cli.py": """\
import sys

from shop.export import export_csv  @wiring

ORDERS = [{"id": 1, "total": 20, "cancelled": False}, {"id": 2, "total": 5, "cancelled": True}]


def banner():
    return "Shop " + sys.platform


def count(rows):
    return str(len(rows))


COMMANDS = {
    "count": count,
    "export": export_csv,  @wiring
}


def main(argv):
    print(banner())
    print(COMMANDS[argv[1]](ORDERS))


if __name__ == "__main__":
    main(sys.argv)
""",
    },
    {
        "shop/export.py": """\
import csv
import io

COLUMNS = ["id", "total"]


def export_csv(orders):
    out = io.StringIO()  @body
    writer = csv.writer(out)  @body
    writer.writerow(COLUMNS)  @C1
    orders = [order for order in orders if not order["cancelled"]]  @C2
    writer.writerows([order[column] for column in COLUMNS] for order in orders)  @body
    return out.getvalue()  @body
    pass  @stub
""",
    },
    ("shop/cli.py", '"Shop " + sys.platform', '"Welcome to " + sys.platform.title()'),
)

LOCKOUT = Task(
    "lockout",
    "python",
    "Repeated failed logins lock an account",
    {
        "C1": "The sixth attempt in a row is refused with 429",
        "C2": "A successful login clears the count of failures",
        "C3": "The lockout blueprint is registered and called",
    },
    {
        "site/app.py": """\
from flask import Flask, request

from site.lockout import lockout  @wiring

app = Flask(__name__)
app.register_blueprint(lockout)  @wiring


@app.post("/login")
def login():
    return ("welcome", 200) if request.form["password"] == app.config["PASSWORD"] else ("no", 401)


@app.get("/health")
def health():
    return {"status": "up", "name": app.name}
""",
    },
    {
        "site/lockout.py": """\
from collections import Counter

from flask import Blueprint, abort, request

lockout = Blueprint("lockout", __name__)
failures = Counter()


@lockout.before_app_request
def refuse_locked():
    user = request.form.get("user")  @body
    if request.path == "/login" and failures[user] >= 5:  @C1
        abort(429)  @C1
    request.environ["lockout.user"] = user  @body
    raise NotImplementedError  @stub


@lockout.after_app_request
def count_failures(response):
    user = request.environ.get("lockout.user")  @body
    if response.status_code == 401:  @body
        failures[user] += 1  @body
    if request.path == "/login" and response.status_code == 200:  @C2
        del failures[user]  @C2
    return response  @body
    return None  @stub
""",
    },
    ("site/app.py", '"name": app.name}', '"name": app.name, "debug": app.debug}'),
)

COUPON = Task(
    "coupon",
    "typescript",
    "A shopper can apply a coupon to the cart",
    {
        "C1": "An expired coupon is rejected",
        "C2": "The discounted price never falls below zero",
        "C3": "The coupon route is registered and called",
    },
    {
        "src/server.ts": """\
import express from "express";
import { applyCoupon } from "./coupon";  @wiring

const app = express();
app.use(express.json());

function uptime(): string {
  return `${process.uptime()} s`;
}

app.get("/health", (_req, res) => res.send(uptime()));
app.post("/cart/coupon", applyCoupon);  @wiring

app.listen(3000);
""",
    },
    {
        "src/coupon.ts": """\
import type { Request, Response } from "express";

const COUPONS = new Map([["SPRING", { off: 10, expires: Date.UTC(2030, 0) }]]);

export function applyCoupon(req: Request, res: Response) {
  const coupon = COUPONS.get(req.body.code);  @body
  if (!coupon) return res.status(404).send("unknown coupon");  @body
  if (coupon.expires < Date.now()) return res.status(410).send("expired");  @C1
  let price = req.body.price - coupon.off;  @body
  price = Math.max(0, price);  @C2
  return res.json({ price });  @body
}
""",
    },
    ("src/server.ts", "${process.uptime()} s", "${Math.round(process.uptime())} seconds"),
)

SLUGS = Task(
    "slugs",
    "typescript",
    "Each published post gets a slug for its address",
    {
        "C1": "A slug is in lower case",
        "C2": "A slug that is taken gets a numbered suffix",
        "C3": "The slug maker is registered and called when a post is published",
    },
    {
        "src/index.ts": """\
import { Slugs } from "./slugs";  @wiring

const posts: object[] = [];
const slugs = new Slugs();  @wiring

export function publish(title: string) {
  posts.push({ title });  @old
  posts.push({ title, slug: slugs.make(title) });  @wiring
}

function version(): string {
  return process.version;
}

console.log(version());
publish(process.argv[2]);
""",
    },
    {
        "src/slugs.ts": """\
export class Slugs {
  private taken = new Set<string>();

  make(title: string): string {
    let base = title.trim().replace(/\\W+/g, "-");  @body
    base = base.toLowerCase();  @C1
    let slug = base;  @body
    for (let n = 2; this.taken.has(slug); n++) slug = `${base}-${n}`;  @C2
    this.taken.add(slug);  @body
    return slug;  @body
    return "";  @stub
  }
}
""",
    },
    ("src/index.ts", "return process.version;", "return `node ${process.version} on ${process.arch}`;"),
)

TASKS = (EXPORT, LOCKOUT, COUPON, SLUGS)
