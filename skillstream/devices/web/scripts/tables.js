// Which header each cell of a table stands under.

class Columns {
  #headers = [];
  #freeFrom = []; // by column: the first row that no cell above spans into
  #row = 0;
  #column = 0;
  #pastHeader = false;
  inHeader = false;

  startRow(el) {
    this.#row++;
    this.#column = 0;
    this.inHeader = el.parentElement?.localName === "thead" || (!this.#pastHeader && Columns.#isHeaderRow(el));
    this.#pastHeader ||= !this.inHeader && this.#headers.length > 0;
  }

  /** Takes the row's next cell, and returns its header. */
  place(el) {
    while (this.#freeFrom[this.#column] > this.#row) this.#column++;
    const first = this.#column;
    const header = this.inHeader ? tidy(textOf(el, true)).replace(ROW_COUNT, "") : "";
    const end = first + (el.colSpan ?? Math.min(Number(el.getAttribute("aria-colspan")) || 1, MAX_COLSPAN));
    for (; this.#column < end; this.#column++) {
      this.#freeFrom[this.#column] = this.#row + (el.rowSpan || 1);
      if (header) this.#headers[this.#column] = header;
    }
    return this.inHeader ? "" : (this.#headers[first] ?? "");
  }

  static #isHeaderRow(row) {
    let headers = 0;
    for (let cell = row.firstElementChild; cell; cell = cell.nextElementSibling) {
      if (cell.getAttribute("role") === "columnheader") return true;
      if (cell.localName === "th" && cell.getAttribute("scope") !== "row") headers++;
      else if (headers || cell.firstElementChild || cell.textContent.trim()) return false;
    }
    return headers > 0;
  }
}

const MAX_COLSPAN = 1000; // HTML's own limit for the native attribute
const ROW_COUNT = / \(?\d+ ?[-–] ?\d+ (of|von) \d.*$/; // "Title 1-20 of 57 pages" is the same column when there are 58
