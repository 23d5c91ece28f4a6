include(GNUInstallDirs)

# The binary writes these from its own tables of flags.
function(callgate_generated file destination)
  add_custom_command(OUTPUT ${file} COMMAND callgate ${ARGN} > ${file} DEPENDS callgate VERBATIM)
  target_sources(installables PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${file})
  string(REGEX REPLACE "\\.bash$" "" name ${file})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file} DESTINATION ${destination} RENAME ${name})
endfunction()

add_custom_target(installables ALL)
callgate_generated(callgate.1 ${CMAKE_INSTALL_MANDIR}/man1 manual)
callgate_generated(callgate.bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions completions bash)
callgate_generated(_callgate ${CMAKE_INSTALL_DATADIR}/zsh/site-functions completions zsh)
callgate_generated(callgate.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d completions fish)

install(TARGETS callgate)
install(FILES callgate.service callgate.socket DESTINATION lib/systemd/system)
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME callgate.conf)
install(FILES callgate.yaml policy.yaml DESTINATION ${CMAKE_INSTALL_DATADIR}/callgate/etc)
install(DIRECTORY ../policies monitoring DESTINATION ${CMAKE_INSTALL_DATADIR}/callgate)
install(FILES ../README.md ../CHANGELOG.md ../CONTRIBUTING.md ../SECURITY.md ../LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ../docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

# The manual links to these.
install(DIRECTORY ../policies ../docker DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN .env EXCLUDE)
foreach(file IN ITEMS console/openapi.yaml packaging/monitoring/alerts.yaml packaging/monitoring/dashboard.json
                      src/catalog/vocabulary.txt src/policy/file_globs.cpp src/policy/sql_words.h)
  cmake_path(GET file PARENT_PATH folder)
  install(FILES ../${file} DESTINATION ${CMAKE_INSTALL_DOCDIR}/${folder})
endforeach()
