"""Columns after migrations, and the code that uses them."""

import pytest

from tests.support.build import build, named_edges


def columns(graph):
    """By table. A `!` follows one that is required, and a `?` one of which that is not known."""
    marks, tables = {True: "!", False: "", None: "?"}, {}
    for edge in graph.edges.values():
        if edge.type == "HAS_COLUMN":
            column = graph.nodes[edge.target].properties
            names = tables.setdefault(graph.nodes[edge.source].properties["name"], [])
            names.append(column["name"] + marks[column.get("required")])
    return {table: " ".join(names) for table, names in tables.items()}


def uses(graph, source):
    """`=` marks a write, `*` a whole table or a column that is not named, and `~` a doubt."""
    described = set()
    for edge in graph.edges.values():
        if edge.source.endswith(f":{source}") and edge.type.endswith(("_COLUMN", "_TABLE")):
            given, target = edge.properties, graph.nodes[edge.target].properties
            if edge.type.endswith("_COLUMN") or given["whole"]:
                marks = "=" * edge.type.startswith("WRITES") + "*" * bool(
                    given.get("whole") or given.get("via")
                )
                described.add(
                    target.get("qualified_name", target["name"])
                    + marks
                    + "~" * (given["confidence"] != "exact")
                )
    return described


def edge_of(graph, source, type, target):
    (edge,) = (
        edge for edge in graph.edges.values()
        if edge.type == type and edge.source.endswith(f":{source}") and edge.target.endswith(f":{target}")
    )  # fmt: skip
    return edge.properties


MIGRATIONS = {
    "sql": (
        """--- db/V1__start.sql
CREATE TABLE public."users" ( -- it's the first
  id bigint, `key` varchar(10) NOT NULL, old text, gone int, n numeric(10, 2) NOT NULL DEFAULT 0,
  PRIMARY KEY (id), KEY by_old (old), CONSTRAINT positive CHECK (n > 0)
) ENGINE=InnoDB;
CREATE FUNCTION f() RETURNS void AS $$ BEGIN x; DROP TABLE users; END $$;
--- db/V1_1__more.sql
ALTER TABLE users ADD a int, DROP COLUMN IF EXISTS gone, DROP CONSTRAINT positive, ADD INDEX i (a);
ALTER TABLE users DROP KEY by_old;
ALTER TABLE users CHANGE old fresh text NOT NULL;
DO $$ BEGIN IF true THEN ALTER TABLE ONLY users ALTER COLUMN a SET NOT NULL; END IF; END $$;
CREATE PROCEDURE p AS SELECT 1
GO
# MySQL's comment
EXEC sp_rename 'dbo.users.n', 'total', 'COLUMN';
--- db/U1_1__more.sql
ALTER TABLE users DROP COLUMN a;
--- db/clickhouse/1.sql
CREATE TABLE users (a int);
ALTER TABLE users DROP COLUMN a;
--- db/drop_all.sql
DROP TABLE users;
""",
        {"users": "id! key! fresh! total a!"},
    ),
    "alembic": (
        """--- versions/f1_first.py
revision = "f1"
down_revision = None
def upgrade():
    op.create_table("users", sa.Column("id", sa.Integer(), nullable=False), sa.Column("old", sa.Text),
        sa.Column("gone", sa.Text), sa.PrimaryKeyConstraint("id"))
def downgrade():
    op.drop_table("users")
--- versions/b2_second.py
revision = "b2"
down_revision = "f1"
def upgrade():
    for table in ["users", "others"]:
        op.add_column(table, sa.Column("a", sa.Text, nullable=False))
    op.alter_column("users", "old", new_column_name="fresh", nullable=False)
--- versions/a3_third.py
revision = "a3"
down_revision = ("b2",)
def upgrade():
    with op.batch_alter_table("users") as batch:
        batch.drop_column("gone")
        batch.alter_column("a", server_default="x")
def downgrade():
    op.execute("ALTER TABLE users DROP COLUMN a")
""",
        {"users": "id fresh! a"},
    ),
    "django": (
        """--- shop/migrations/0001_initial.py
class Migration:
    operations = [
        migrations.CreateModel(name="Item", fields=[("id", models.AutoField()), ("gone", models.TextField()),
            ("owner", models.ForeignKey(to="x", null=True)), ("tags", models.ManyToManyField(to="x"))]),
        migrations.CreateModel("Box", [("a", models.TextField(db_column="b"))],
            options={"db_table": "boxes"}),
    ]
--- shop/migrations/0002_more.py
class Migration:
    operations = [
        migrations.RenameModel("Item", "Good"),
        migrations.RenameField(model_name="good", old_name="owner", new_name="seller"),
        migrations.RemoveField(model_name="good", name="gone"),
        migrations.AlterField(model_name="good", name="seller", field=models.ForeignKey(to="x")),
        migrations.RenameModel(old_name="Box", new_name="Crate"),
        migrations.RenameField("crate", "a", "c"),
        migrations.RunSQL("ALTER TABLE boxes ADD d int", "ALTER TABLE boxes DROP d"),
        migrations.SeparateDatabaseAndState(state_operations=[migrations.RemoveField("crate", "c")]),
    ]
""",
        {"shop_good": "id seller_id!", "boxes": "b! d"},
    ),
    "rails": (
        """--- db/schema.rb
ActiveRecord::Schema[7.1].define(version: 2024_01_01_000000) do
  create_table "users", force: :cascade do |t|
    t.string "old", null: false
    t.integer "gone", default: 0, null: false
    t.index ["old"], name: "by_old"
  end
end
--- db/migrate/20230101000000_dumped.rb
class Dumped < ActiveRecord::Migration[7.1]
  def change = create_table(:long_gone) { |t| t.string :a }
end
--- db/migrate/20250101000000_pending.rb
class Pending < ActiveRecord::Migration[7.1]
  def up
    rename_column :users, :old, :fresh
    remove_column :users, :gone, :integer
    add_reference :users, :owner, polymorphic: true
    change_table(:users) { |t| t.timestamps }
    change_column_null :users, :created_at, true
  end
  def down = drop_table(:users)
end
""",
        {"users": "id fresh! owner_id owner_type created_at updated_at!"},
    ),
    "laravel": (
        """--- database/migrations/2024_01_01_000000_users.php
<?php
return new class extends Migration {
  public function up() {
    Schema::create('users', function (Blueprint $table) {
      $table->id(); $table->string('old'); $table->text('gone')->nullable(); $table->softDeletes();
      $table->foreignIdFor(Team::class)->default(1); $table->unique('old');
    });
    Schema::table('users', function (Blueprint $table) {
      $table->renameColumn('old', 'fresh'); $table->dropColumn(['gone']); $table->dropSoftDeletes();
    });
  }
  public function down() { Schema::dropIfExists('users'); }
};
""",
        {"users": "id fresh! team_id"},
    ),
    "knex, sequelize and typeorm": (
        """--- migrations/1_knex.js
exports.up = (knex) => knex.schema
  .createTable("users", (t) => { t.increments(); t.string("old").notNullable(); t.text("gone"); })
  .alterTable("users", (t) => { t.renameColumn("old", "fresh"); t.dropColumn("gone"); });
exports.down = (knex) => knex.schema.dropTable("users");
--- migrations/2_sequelize.js
module.exports = {
  up: async (queryInterface) => {
    await queryInterface.createTable("pets", { name: { type: S.TEXT, allowNull: false },
      gone: { type: S.TEXT } });
    await queryInterface.removeColumn("pets", "gone");
  },
  down: (queryInterface) => queryInterface.dropTable("pets"),
};
--- migrations/3_typeorm.ts
export class M {
  async up(queryRunner) {
    await queryRunner.addColumn("pets", new TableColumn({ name: "age", type: "int", isNullable: true }));
    await queryRunner.query(`ALTER TABLE "pets" ADD "kind" text NOT NULL`);
  }
  async down(queryRunner) { await queryRunner.query(`ALTER TABLE "pets" DROP COLUMN "kind"`); }
}
""",
        {"users": "id fresh!", "pets": "name! age kind!"},
    ),
    "entity framework": (
        """--- Migrations/20240101_Start.cs
class Start : Migration {
  protected override void Up(MigrationBuilder b) {
    b.CreateTable(name: "Users", columns: table => new {
      Id = table.Column<int>(type: "int", nullable: false).Annotation("SqlServer:Identity", "1, 1"),
      Old = table.Column<string>(nullable: false),
      Gone = table.Column<string>(nullable: true) });
    b.RenameColumn(name: "Old", table: "Users", newName: "Fresh");
    b.DropColumn(name: "Gone", table: "Users");
    b.AddColumn<int>(name: "Age", table: "Users", nullable: false, defaultValue: 0);
  }
  protected override void Down(MigrationBuilder b) { b.DropTable(name: "Users"); }
}
""",
        {"users": "Id Fresh! Age"},
    ),
    "ecto": (
        """--- priv/repo/migrations/1_users.exs
defmodule M do
  def change do
    create table(:users) do
      add :old, :string, null: false
      add :gone, :text
      timestamps(updated_at: false)
    end
    alter table(:users) do
      remove :gone
    end
    rename table(:users), :old, to: :fresh
  end
end
""",
        {"users": "id fresh! inserted_at!"},
    ),
    "liquibase": (
        """--- db/changelog/1.xml
<databaseChangeLog><changeSet id="1">
  <createTable tableName="users">
    <column name="old" type="text"><constraints nullable="false"/></column><column name="gone" type="text"/>
  </createTable>
  <rollback><dropTable tableName="users"/></rollback>
</changeSet></databaseChangeLog>
--- db/changelog/2.yaml
databaseChangeLog:
  - changeSet:
      changes:
        - renameColumn: {tableName: users, oldColumnName: old, newColumnName: fresh}
        - dropColumn: {tableName: users, columnName: gone}
        - addColumn: {tableName: users, columns: [{column: {name: age, type: int}}]}
""",
        {"users": "fresh! age"},
    ),
    "prisma": (
        """--- schema.prisma
model User {
  id Int @id @default(autoincrement())
  fullName String @map("full_name")
  role Role?
  posts Post[]
}
enum Role { A }
""",
        {"user": "id full_name! role"},
    ),
}


@pytest.mark.parametrize(("fixture", "wanted"), MIGRATIONS.values(), ids=MIGRATIONS)
def test_columns_after_all_migrations(fixture, wanted, tmp_path):
    assert columns(build(tmp_path, fixture).graph) == wanted


SQL = '''--- db/1.sql
CREATE TABLE orders (id int,
  status varchar(20) NOT NULL, user_id int, note text);
CREATE TABLE users (id int, name text);
CREATE TABLE drafts (id int);
--- db/2.sql
ALTER TABLE orders DROP COLUMN note;
DROP TABLE drafts;
--- a.py
LONG = """SELECT id
  FROM orders WHERE user_id = %s
  AND status = %s ORDER BY
  status"""
def long(db): db.execute(LONG)
def stale(db): db.execute("SELECT id, note FROM orders")
def joined(db): db.execute("SELECT o.id, name AS n FROM orders o JOIN users u ON u.id = user_id ORDER BY n")
def nested(db): db.execute("SELECT name FROM users WHERE EXISTS (SELECT * FROM orders WHERE status = name)")
def derived(db): db.execute("WITH r AS (SELECT id AS status FROM users) SELECT status FROM r")
def star(db): db.execute("SELECT r.name FROM (SELECT * FROM users) r")
def changed(db): db.execute("UPDATE orders SET status = ? WHERE id = ? RETURNING user_id")
def aliased(db): db.execute("UPDATE o SET status = 1 FROM orders o WHERE o.id = 2")
def added(d): d.execute("INSERT INTO users (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET name = excluded.x")
def counted(db): db.execute("SELECT count(*) FROM users")
def valued(db, x): db.execute(f"SELECT name FROM users WHERE id = {x}")
def computed(db, x): db.execute(f"SELECT name FROM users WHERE id = 1 {x}")
def outside(db): db.execute("SELECT a FROM legacy")
def gone(db): db.execute("SELECT id FROM drafts")
--- queries.sql
-- name: Rename :exec
UPDATE users SET name = $1;
'''


def test_the_columns_that_sql_uses(tmp_path):
    graph = build(tmp_path, SQL).graph
    wanted = {
        "stale": "orders.id orders*",
        "joined": "orders.id orders.user_id users.id users.name",
        "nested": "users.name orders.status",
        "derived": "users.id",
        "star": "users* users.name users.id*",
        "changed": "orders.status= orders.id orders.user_id",
        "aliased": "orders.status= orders.id",
        "added": "users=* users.id= users.id users.name=",
        "counted": "users*",
        "valued": "users.name users.id",
        "computed": "users.name users.id users*",
        "outside": "legacy.a",
        "gone": "drafts*",
        "queries.sql": "users.name=",
    }
    assert {name: uses(graph, name) for name in wanted} == {k: set(v.split()) for k, v in wanted.items()}
    assert columns(graph) == {"orders": "id status! user_id", "users": "id name", "legacy": "a?"}
    status = graph.nodes["col:repo:orders.status"].properties
    assert (status["path"], status["line"], status["type"]) == ("db/1.sql", 2, "varchar(20)")
    assert "path" not in graph.nodes["col:legacy.a"].properties
    assert edge_of(graph, "long", "READS_COLUMN", "orders.status")["lines"] == [3, 4]
    assert edge_of(graph, "stale", "READS_TABLE", "orders")["dropped"] == ["note:6"]
    assert edge_of(graph, "added", "WRITES_TABLE", "users")["inserts"] == [13]


def test_a_model_brings_back_nothing_that_migrations_dropped(tmp_path):
    fixture = """--- db/1.sql
CREATE TABLE users (id int, full_name text, note text);
CREATE TABLE drafts (id int);
ALTER TABLE users DROP COLUMN note;
DROP TABLE drafts;
--- models.py
from sqlalchemy import Column, Integer
from sqlalchemy.orm import DeclarativeBase
class User(DeclarativeBase):
    __tablename__ = "users"
    name = Column("full_name")
    note = Column(Integer)
class Draft(DeclarativeBase):
    __tablename__ = "drafts"
    id = Column(Integer)
"""
    graph = build(tmp_path, fixture).graph
    assert columns(graph) == {"users": "id full_name"}
    assert "table:repo:drafts" not in graph.nodes
    assert edge_of(graph, "User", "MAPS", "users")["dropped"] == ["note:6"]


MODELS = """--- shop/models.py
from django.db import models
class Base(models.Model):
    made = models.DateField(null=True)
    class Meta:
        abstract = True
class Item(Base):
    status = models.TextField(db_column="state")
    owner = models.ForeignKey("User", on_delete=models.CASCADE)
    tags = models.ManyToManyField("Tag")
    LIMIT = 3
def listed(): return Item.objects.filter(status__in=[], owner__name="a").order_by("-made")
def picked(): return Item.objects.filter(pk=1).values_list("status", flat=True)
def closed(): Item.objects.filter(made=None).update(
    status="closed")
def shown(item: Item): return item.status
def reopened(item: Item):
    item.status = "open"
    item.save(update_fields=["status"])
--- schema.prisma
model Post {
  id Int @id
  fullTitle String @map("title")
  views Int
}
--- a.ts
import { PrismaClient } from "@prisma/client";
const client = new PrismaClient();
function titles() { client.post.findMany({ where: { OR: [{ id: 1 }] }, select: { fullTitle: true } }); }
function viewed() { client.post.update({ where: { id: 1 }, data: { views: 2 } }); }
--- db/schema.rb
create_table("people") { |t| t.string "name"; t.integer "age"; t.integer "team_id" }
--- a.rb
class Person < ActiveRecord::Base
  def self.adults(team) = where(team: team).where("age > ?", 17).pluck(:name)
  def greeting = "Hello #{name} #{title}"
end
def birthday(person, pet) = person.age = pet.name
--- a.php
<?php
use Doctrine\\ORM\\Mapping as ORM; use Illuminate\\Database\\Eloquent\\Model;
class Human extends Model { protected $table = 'people'; }
function renamed(Human $h) { $h->name = $h->age; }
#[ORM\\Entity] class Good { #[ORM\\Column(name: 'cost')] private int $price; private int $cached; }
--- a.kt
@Entity class Pet(@Id val id: Int, @Column(name = "called") var name: String)
--- a.ex
defmodule App.Note do
  use Ecto.Schema
  schema "notes" do
    field :body, :string, source: :text
    field :draft, :string, virtual: true
    belongs_to :user, App.User
  end
end
--- A.java
@Entity class Owner {
  @Id Integer id; @Column(name = "surname") String lastName; String homeCity;
  @ManyToOne Owner parent; @OneToMany List<Owner> children; @Transient int age; static int made;
}
interface Owners { @Query("SELECT o.lastName FROM Owner o WHERE o.homeCity = :city")
  String names(String city); }
--- a.go
package a
import "gorm.io/gorm"
type Tag struct { gorm.Model; Label string `gorm:"column:text;not null"`; Skip int `gorm:"-"`; Parents []Tag }
func rename(db *gorm.DB) { db.Model(&Tag{}).Where("id = ?", 1).Update("text", "a") }
"""


def test_models_and_the_arguments_of_query_builders(tmp_path):
    graph = build(tmp_path, MODELS).graph
    assert columns(graph) == {
        "shop_item": "id made state! owner_id!",
        "post": "id! title! views!",
        "people": "id name age team_id",
        "good": "cost?",
        "pet": "id? called?",
        "notes": "text? user_id?",
        "owner": "id? surname? home_city? parent_id?",
        "tags": "id? created_at? updated_at? deleted_at? text!",
    }
    wanted = {
        "listed": "shop_item* shop_item.state shop_item.owner_id shop_item.made",
        "picked": "shop_item.id shop_item.state",
        "closed": "shop_item.made shop_item.state=",
        "shown": "shop_item.state",
        "reopened": "shop_item.state=",
        "Person.greeting": "people.name",
        "birthday": "people.age=~",
        "renamed": "people.name= people.age",
        "titles": "post.id post.title",
        "viewed": "post.id post.views=",
        "Person.adults": "people.team_id people.age~ people.name",
        "Owners.names": "owner.surname owner.home_city",
        "rename": "tags.id~ tags.text=",
    }
    assert {name: uses(graph, name) for name in wanted} == {k: set(v.split()) for k, v in wanted.items()}
    assert edge_of(graph, "closed", "WRITES_COLUMN", "shop_item.state")["line"] == 14
    assert named_edges(graph, "MAPS") >= {
        ("schema.prisma", "post.title"),
        ("Item.status", "shop_item.state"),
        ("Base.made", "shop_item.made"),
        ("Owner.lastName", "owner.surname"),
        ("Tag.Label", "tags.text"),
    }


def test_an_entity_framework_context_names_its_tables(tmp_path):
    fixture = """--- db/1.sql
CREATE TABLE order_lines (unit_price int);
--- Models.cs
class Line { public int UnitPrice { get; set; } }
class Brand { public string Name { get; set; } public List<Line> Lines { get; set; } }
class Shop { public int Id { get; set; } }
--- Brands.cs
class Brands { void Configure(EntityTypeBuilder<Brand> builder) { builder.ToTable("Makers"); } }
--- Context.cs
class Context : DbContext {
  public DbSet<Line> OrderLines { get; set; }
  public DbSet<Brand> Brands => Set<Brand>();
  void OnModelCreating(ModelBuilder model) { model.Entity<Shop>(shop => { shop.ToTable("Stores"); }); }
  int Price(Line line) { return line.UnitPrice; }
}
"""
    graph = build(tmp_path, fixture).graph
    assert columns(graph) == {"order_lines": "unit_price", "makers": "Name?", "stores": "Id?"}
    assert uses(graph, "Context.Price") == {"order_lines.unit_price"}
