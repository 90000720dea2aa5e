"""A long table, in each of the ways that apps split one up."""

from dataclasses import dataclass

from tests.apps.app import App
from tests.apps.server import Reply, Request

PAGE = 30

_MORE = """<script>let page = 1;
async function more() {
  const rows = await (await fetch(`/rows?page=${++page}`)).text();
  body.insertAdjacentHTML("beforeend", rows);
  if (rows.split("<tr>").length <= 30) end.remove();
}</script>"""


@dataclass(kw_only=True)
class Ledger(App):
    title = "Ledger"

    pager: str = "next"
    size: int = 70
    first_page: int = 1
    broken_page: int = 0
    says_total: bool = False

    @property
    def rows(self) -> list[dict[str, str]]:
        # Neighbours are equal, as real rows can be, also across the end of a page.
        return [{"Payee": f"Shop {(n + 1) // 2}", "Amount": f"={(n + 1) // 2}.50"} for n in range(self.size)]

    def route(self, request: Request) -> str | Reply:
        page = int(request.fields.get("page", self.first_page))
        if page == self.broken_page:
            return Reply("<h1>Server Error</h1>", 500)
        shown = self.rows[(page - 1) * PAGE : page * PAGE]
        rows = "".join(f"<tr><td><input type=checkbox><td><a href=/x>{r['Payee']}</a><td>{r['Amount']}" for r in shown)
        if request.path == "/rows":
            return Reply(rows)
        total = f"<p>{self.size} payments</p>" * self.says_total
        head = "<thead><tr><th><th>Payee<th>Amount"
        return f'<h1>Payments</h1><table>{head}<tbody id="body">{rows}</table>{self._pager(page)}{total}'

    def _pager(self, page: int) -> str:
        pages = -(-self.size // PAGE)
        more = page < pages
        match self.pager:
            case "next":
                return f'<a href="/?page={page + 1}">Next ›</a>' * more
            case "disabled next":
                link = f"/?page={page + 1}" if more else "#"
                return f'<ul><li class="{"" if more else "disabled"}"><a href="{link}">Next</a></ul>'
            case "numbers":
                return " ".join(
                    f'<a href="/?page={n}">{n}</a>' if n != page else f"<b>{n}</b>" for n in range(1, pages + 1)
                )
            case "load more":
                return f'<button id="end" onclick="more()">Load more</button>{_MORE}' * more
            case "endless":
                watch = "new IntersectionObserver(([seen]) => seen.isIntersecting && more()).observe(end)"
                return f'<p id="end">&nbsp;</p>{_MORE}<script>{watch}</script>' * more
            case "arrow":
                return f'<a href="/?page={page + 1}" aria-label="Go to next page">›</a>' * more
            case "blocks":
                return f'<a class="active" href="/?page={page}">{page}</a> <a href="/?page={page + 1}">...</a>' * more
            case "slow more":
                click = "this.disabled = true; setTimeout(() => more().then(() => this.disabled = false), 600)"
                return f'<button id="end" onclick="{click}">Load more</button>{_MORE}' * more
            case "stuck":
                return "<button>Next</button>" * more
        return '<a href="/?page=2">Onwards</a>' * more
