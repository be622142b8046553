libcore_a_SOURCES += \
	analyzer/report/html/card.c analyzer/report/html/card.h \
	analyzer/report/html/evidence.c analyzer/report/html/evidence.h \
	analyzer/report/html/flame_graph.c analyzer/report/html/flame_graph.h \
	analyzer/report/html/fleet_page.c \
	analyzer/report/html/jvm_page.c \
	analyzer/report/html/page.c analyzer/report/html/page.h \
	analyzer/report/html/table.c analyzer/report/html/table.h \
	analyzer/report/html/values.c analyzer/report/html/values.h

html_assets = \
	analyzer/report/html/assets/charts.js \
	analyzer/report/html/assets/flame_graph.js \
	analyzer/report/html/assets/page.css \
	analyzer/report/html/assets/tables.js
EXTRA_DIST += $(html_assets)

AM_CPPFLAGS += -DDS_CHART_JS='"$(CHART_JS)"' -DDS_HTML_ASSETS='"$(srcdir)/analyzer/report/html/assets"'
analyzer/report/html/page.$(OBJEXT): $(html_assets) $(CHART_JS)
