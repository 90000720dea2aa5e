"""Products with prices, and a checkout of several steps on one page."""

from dataclasses import dataclass
from html import escape
from typing import Literal

from tests.apps.app import App
from tests.apps.server import Reply, Request

_PRICES = {
    "definition list": "<dl><dt>Price</dt><dd>{}</dd><dt>Delivery</dt><dd>$4.00</dd></dl>",
    "spans": "<div><span>Price:</span> <b>{}</b></div><div><span>Delivery:</span> <b>$4.00</b></div>",
}


@dataclass(kw_only=True)
class Shop(App):
    title = "Shop"
    head = """<script>
        async function applyCoupon() {
          const reply = await post("/coupon", {code: coupon.value});
          applied.textContent = await reply.text();
        }</script>"""

    price_in: Literal["definition list", "spans"] = "definition list"
    broken: Literal["", "button does nothing", "request fails", "box snaps back", "option is gone"] = ""

    def reset(self) -> None:
        super().reset()
        self.prices = {"Kettle": "$24.00", "Toaster": "$31.50", "Blender": "$58.90"}
        self.coupon = ""

    def route(self, request: Request) -> str | Reply:
        match request.method, request.path.strip("/").split("/"):
            case "GET", [""]:
                return self._list()
            case "GET", ["products", name]:
                return f"<h1>{name}</h1>{_PRICES[self.price_in].format(self.prices[name])}"
            case "GET", ["checkout"]:
                return self._checkout()
            case "POST", ["coupon"] if self.broken == "request fails":
                return Reply(status=503)
            case "POST", ["coupon"]:
                self.coupon = request.fields["code"]
                return Reply(f"Coupon {escape(self.coupon)} applied.")
            case "POST", ["checkout"]:
                order = ("order", self.coupon, request.fields["shipping"], "gift" in request.fields)
                return self.saved(order, "Thank you for your order.")
        return self.missing()

    def _list(self) -> str:
        rows = "".join(
            f'<tr><td><a href="/products/{name}">{name}</a></td><td>In stock</td><td>{price}</td></tr>'
            for name, price in self.prices.items()
        )
        return f"""<h1>Shop</h1><p><a href="/checkout">Checkout</a></p>
            <table><thead><tr><th>Product</th><th>Stock</th><th>Price</th></tr></thead><tbody>{rows}</tbody></table>"""

    def _checkout(self) -> str:
        apply = "" if self.broken == "button does nothing" else "applyCoupon()"
        tick = "return false" if self.broken == "box snaps back" else ""
        express = "Express freight" if self.broken == "option is gone" else "Express"
        return f"""<h1>Checkout</h1><form method="post" action="/checkout">
            <div class="field"><label for="coupon">Coupon</label><input id="coupon">
            <button type="button" onclick="{apply}">Apply</button> <span id="applied"></span></div>
            <div class="field"><label for="shipping">Shipping</label><select id="shipping" name="shipping">
            <option>Standard</option><option>{express}</option></select></div>
            <div class="field"><label><input type="checkbox" name="gift" onclick="{tick}"> Gift wrap</label></div>
            <button>Place order</button></form>"""
