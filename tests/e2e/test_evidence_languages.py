"""`evidence` under the real compilers and runners. Each project is claimed with a weak test, then a good one."""

import subprocess

from tests.support.evidence import Work, said_by_evidence
from tests.support.needs import need, need_program
from tests.support.runners import NODE_MODULES


def refusal_then_pass(repo, work, good_tests):
    [(level, text)] = said_by_evidence(work.commit_to(repo).gate("done", "F1", "--json", code=1))
    assert (level, work.says in text) == ("block", True), text
    repo.commit(good_tests)
    return repo.gate("done", "F1").stdout


GO_BEFORE = """
    package shop

    import "math"

    func Total(prices []int) int { return int(math.Abs(float64(len(prices)))) }
"""
GO = """
    package shop

    import "net/url"

    type Receipt struct{ Sum int }
    type Cart struct{ prices []int }

    func Total(prices []int) int { return len(prices) }
    func NewCart() *Cart { return &Cart{prices: []int{}} }
    func (c *Cart) Add(price int) { c.prices = append(c.prices, price) }
    func (c *Cart) Close() (*Receipt, error) { return &Receipt{Sum: c.prices[0]}, nil }
    func Link(url string) (_ *url.URL, err error) { return }
"""
GO_TEST = """
    package shop

    import "testing"

    func TestCart(t *testing.T) {
        cart := NewCart()
        Total(nil)
        Link("")
        cart.prices = []int{5}
        cart.Add(6)
        if receipt, err := cart.Close(); err != nil || receipt.Sum %s {
            t.Fatal(receipt)
        }
    }
"""


def test_go(repo):
    need_program("go")
    repo.env["GOCACHE"] = subprocess.check_output(["go", "env", "GOCACHE"], text=True).strip()
    work = Work(
        "`Cart.Close` returned &shop.Receipt{Sum:6} in place of &shop.Receipt{Sum:5}",
        {"shop.go": GO, "shop_test.go": GO_TEST % "< 1"},
        None,
        before={"go.mod": "module shop\ngo 1.16\n", "shop.go": GO_BEFORE},
        verification="go test -vet=off ./...",
    )
    assert "5 of 5 changed functions ran" in refusal_then_pass(repo, work, {"shop_test.go": GO_TEST % "!= 5"})


RUST = """
    #![deny(warnings)]
    pub struct Cart { prices: Vec<u32> }

    pub fn count(prices: &[u32]) -> usize { prices.iter().filter(|p| **p > 0).count() }

    impl Cart {
        pub fn first(&mut self) -> Result<(&str, u32), std::num::ParseIntError> {
            Ok(("tea", self.prices[0] + "0".parse::<u32>()?))
        }
        pub fn check(&self) -> Result<(), String> { Ok(()) }
    }
    pub fn cart() -> Cart { Cart { prices: vec![5] } }
    pub async fn later() -> Option<String> { None }

    #[test]
    fn first() {
        assert_eq!(count(&[1]), 1);
        assert!(cart().check().is_ok());
        assert!(cart().first()%s);
    }
"""


def test_rust(repo):
    need_program("rustc")
    work = Work(
        'returned "ufb" in place of "tea"',
        {"lib.rs": RUST % ".is_ok()"},
        None,
        before={
            "lib.rs": "use std::convert::identity;\npub fn count(prices: &[u32]) -> usize { identity(prices.len()) }"
        },
        verification="rustc --edition 2021 --test lib.rs -o shop.test && ./shop.test",
    )
    said = refusal_then_pass(repo, work, {"lib.rs": RUST % ' == Ok(("tea", 5))'})
    assert "4 of 5 changed functions ran" in said
    assert "nor `check` runs `later`" in said


JAVA = """
    import java.util.*;

    class Shop {
        record Line(String name, long cents) {}
        private final long cents;

        Shop() { this(5); }
        Shop(long cents) { this.cents = cents; }
        static int count(List<?> all) { return all == null ? 0 : all.size(); }
        long cents() { return cents; }
        List<Line> lines() {
            try { Integer.parseInt("x"); } catch (Exception ignored) { }
            return new ArrayList<>(List.of(new Line("tea", cents())));
        }
    }
"""
JAVA_TEST = """
    class ShopTest {
        public static void main(String[] words) {
            assert Shop.count(new Shop().lines()) == 1 && %s;
        }
    }
"""


def test_java(repo):
    need_program("javac")
    quickly = "-J-XX:TieredStopAtLevel=1 -J-Xshare:auto"
    work = Work(
        "",
        {"Shop.java": JAVA, "ShopTest.java": JAVA_TEST % 'new Shop().lines().get(0).name().equals("tea")'},
        None,
        before={
            "Shop.java": "import java.util.*;\nclass Shop { static int count(List<?> all) { return all.size(); } }"
        },
        verification=f"javac {quickly} -d out *.java && java -ea -cp out ShopTest",
    )
    said = work.commit_to(repo).gate("done", "F1").stdout
    assert "5 of 5 changed functions ran, and breaking them was noticed" in said
    assert "`Shop.lines` swallowed an error while F1 passed: java.lang.NumberFormatException" in said


COMPONENT = """
    export const h = (type: string, props: object | null, ...children: unknown[]) => ({ type, props: { children } });
    export const Price = <T extends number>({ cents }: { cents: T }) => <b>{cents / 100}</b>;
    export class Sale extends Error {
      constructor(private readonly rate: number) {
        super("sale");
      }
    }
"""
VITEST = """
    import { expect, test } from "vitest";
    import { Price, Sale } from "./price";
    test("price", () => { expect(new Sale(1)).toBeTruthy(); expect(Price({ cents: 300 })).%s; });
"""


def test_a_typescript_component_under_vitest(repo):
    need(NODE_MODULES.is_dir(), "npm ci in tests/node")
    (repo.root / "node_modules").symlink_to(NODE_MODULES)
    work = Work(
        "`Price` returned <b>4</b> in place of <b>3</b>",
        {"price.tsx": COMPONENT, "price.test.ts": VITEST % "toBeTruthy()"},
        None,
        before={
            ".gitignore": "node_modules\n",
            "tsconfig.json": {"compilerOptions": {"jsx": "react", "jsxFactory": "h"}},
            "price.tsx": COMPONENT.split("\n")[1],
        },
        verification="node_modules/.bin/vitest run",
    )
    good = {"price.test.ts": VITEST % "toHaveProperty('props.children', [3])"}
    assert "2 of 2 changed functions ran" in refusal_then_pass(repo, work, good)
