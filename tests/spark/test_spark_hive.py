"""HiveQL on the cluster: tables are read in splits, and tasks stage their partitions."""

from support import mpig_output, write_files

SCRIPT = """
CREATE EXTERNAL TABLE orders (id INT, item STRING) PARTITIONED BY (shop INT)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION 'orders' TBLPROPERTIES ('skip.header.line.count' = '1');
MSCK REPAIR TABLE orders;
CREATE TABLE by_item PARTITIONED BY (item STRING) AS
SELECT id, shop, BLOCK__OFFSET__INSIDE__FILE AS at, item FROM orders WHERE shop <> 2;
INSERT OVERWRITE TABLE by_item SELECT -id, shop, at, item FROM by_item WHERE item = 'fig';
SELECT item, shop, count(*), sum(id), sum(at) FROM by_item GROUP BY item, shop ORDER BY item, shop;
"""


def test_tables_give_what_they_do_on_one_machine(cluster, tmp_path):
    rows = "id,item\n" + "".join(f"{n},{['fig', 'plum', 'a/b'][n % 3]}\n" for n in range(3000))
    write_files(tmp_path, {f"orders/shop={shop}/a": rows.encode() for shop in (1, 2, 3)})
    expected = mpig_output("--hive", "--warehouse=local", "-e", SCRIPT, cwd=tmp_path)
    assert len(expected.splitlines()) == 6
    options = [*cluster.options, "-Dpig.maxCombinedSplitSize=20000"]
    assert mpig_output(*options, "--hive", "-e", SCRIPT, cwd=tmp_path) == expected
    assert len(list((tmp_path / "warehouse/by_item/item=plum").iterdir())) > 1
    assert not list((tmp_path / "warehouse").rglob(".mpig*"))
